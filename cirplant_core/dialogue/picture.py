"""A picture, as a dialogue stores it."""

from pydantic import BaseModel

from ..search import Box


class Picture(BaseModel, frozen=True):
    """The hash is what follows a moved photo. An upload has no id."""

    id: str | None
    hash: str
    box: Box | None = None  # Only this part of it is meant.

    def is_same(self, other: "Picture") -> bool:
        """Whether both are of one picture, whichever part of it each means."""
        return self.hash == other.hash
