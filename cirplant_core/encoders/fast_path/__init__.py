"""SigLIP 2 on OpenVINO, mostly in int8. Nothing is imported here, since all of it loads OpenVINO.

Read `siglip` (the two graphs), then `tower` (a transformer in int8) and `attention` (merging
tokens). `engine` compiles a graph, keeps it on disk and runs it.
"""
