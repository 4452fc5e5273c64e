"""Changes that reach back over the latest typed sentence and the taps that were added to it."""

from . import actions as a
from .history import History
from .labels import is_label_key
from .notes import notes_in


def _latest_words(history: History) -> list[int]:
    return [n for n in history.since_typing() if history.steps[n].sentence is not None]


def taking_back(history: History) -> list[a.Action]:
    """Withdraws that sentence and those taps, with their declines."""
    return [
        a.TakeBack()
        for number in _latest_words(history)
        for _ in range(1 + len(history.steps[number].declines))
    ]


def repeating(history: History, first: int) -> list[a.Action]:
    """Does them again, as the steps from number `first` on. Removed chips stay removed."""
    actions: list[a.Action] = []
    for new, old in enumerate(_latest_words(history), first):
        step = history.steps[old]
        sentence, provisional = step.sentence or "", step.provisional
        said = a.Say(sentence=sentence, filtering=step.filtering, provisional=provisional)
        actions.append(step.choice or said)
        for key in sorted(history.step.marks.forgotten):
            number, _, part = key.partition(".")
            if number == str(old):
                actions.append(a.Forget(note=f"{new}.{part}"))
    return actions


def forgetting(history: History, key: str) -> list[a.Action]:
    """Removing the last chip of a tapped turn takes that turn back, since it then says nothing."""
    forgotten, numbers = history.step.marks.forgotten | {key}, _latest_words(history)
    typed = [history.steps[n] for n in numbers if not history.steps[n].choice]
    keys = {f"{n}.0" for n in numbers if history.steps[n].choice}
    keys |= {note.key for step in typed for note in notes_in(numbers[0], step.words)}
    if not (history.step.choice and key in keys and keys <= forgotten):
        return [a.Forget(note=key)]
    # The sentence's dates, places and labels have chips of their own, and these stay.
    if filtering := next((step.filtering for step in typed), None):
        again = repeating(history, len(history.steps))
        removed = [each for each in again if _is_about_a_filter(each)]
        rest = filtering.model_copy(update={"rest": "", "unmet": ()})
        return [*taking_back(history), a.Say(sentence="", filtering=rest), *removed]
    return taking_back(history)


def _is_about_a_filter(action: a.Action) -> bool:
    key = action.note if isinstance(action, a.Forget) else ""
    return key.endswith((".when", ".place")) or is_label_key(key)
