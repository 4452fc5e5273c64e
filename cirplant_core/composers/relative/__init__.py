"""The default composer, without the closer look."""

from .composer import Relative

__all__ = ["Relative"]
