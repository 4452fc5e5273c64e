# SEAM: benchmarks.dialogue.tasks
from .dialogue.tasks import Task, on_flickr, on_sample

__all__ = ["Task", "on_flickr", "on_sample"]
