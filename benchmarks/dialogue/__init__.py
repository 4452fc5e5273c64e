"""The ranking benchmark, in which simulated people use a dialogue.

`people` says how each kind of person behaves, `tasks` lists their dialogues, and `__main__` scores
those beside the `baselines`. tools/fit_weights.py fits the ranker's weights on the same tasks.
"""
