"""A picture, as a dialogue, a star or a written pair stores it."""

from pydantic import BaseModel

from ..collection.fingerprint import Fingerprint
from ..search import Box


class Picture(BaseModel, frozen=True):
    """All as it was when the picture was stored. Ask `current_id` for where it is today.

    An upload has neither id nor fingerprint.
    """

    id: str | None
    hash: str
    box: Box | None = None  # Only this part of it is meant.
    fingerprint: Fingerprint | None = None

    def is_same(self, other: "Picture") -> bool:
        """Whether both have the same pixels, whichever part of them each means."""
        ours, theirs = self.fingerprint, other.fingerprint
        return self.hash == other.hash or bool(ours and theirs and ours.pixels == theirs.pixels)

    def is_part_or_whole_of(self, other: "Picture | None") -> bool:
        """Whether it is the other picture, with another part of it meant."""
        return other is not None and self.is_same(other) and self.box != other.box
