"""Find a picture by showing one and saying what should differ, again and again."""

from .collection import Collection
from .errors import CirplantError
