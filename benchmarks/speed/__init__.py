"""The speed benchmark. Its parts are in `indexing`, `searching` and `growth`.

It imports nothing here, because whole runs of `rclip_way` are timed.
"""
