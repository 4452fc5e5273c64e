"""What the ranker is asked, as plain data. A single search is one turn with nothing before it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from PIL import Image

from .. import images
from ..collection import Features
from ..composers import WEIGHT


@dataclass(frozen=True)
class Upload:
    """A picture from outside the collection. Its JPEG is read only when it is needed."""

    hash: str
    jpeg: Callable[[], bytes] = field(compare=False)
    # For a crop: the picture that it was cut from, that one's id if it has one, and where.
    whole: "Upload | None" = None
    cut_from: str | None = None
    box: tuple[float, float, float, float] | None = None

    def pixels(self) -> Image.Image:
        return images.decode(self.jpeg(), images.WORKING_SIDE)


@dataclass(frozen=True)
class Turn:
    """A reference, and all that is wanted of it. Pictures of the collection go by their ids."""

    reference: str | Upload | None
    sentence: str
    # Only where the person was then looking for the picture that they are looking for now.
    shown: Sequence[str] = ()
    pick: str | None = None


@dataclass(frozen=True)
class Taps:
    """What was done with the suggestions since the latest pick."""

    features: Features  # The collection's own, in which the phrases have a meaning.
    chosen: Sequence[str]
    passed: Sequence[str]  # Read past or declined.
    shown: Sequence[str]  # The results that were on show at a tap.
    typed: str = ""  # What is wanted without the taps.


@dataclass(frozen=True)
class Request:
    turn: Turn
    earlier: Sequence[Turn] = ()  # Oldest first.
    unwanted: Sequence[str] = ()  # Things that were removed before the latest pick.
    taps: Taps | None = None
    likes: Sequence[str] = ()  # Further pictures to resemble.
    weight: float = WEIGHT  # The person's slider, from the picture (0) to the words (1).

    @property
    def is_blank(self) -> bool:
        """As when a filter was all that was said."""
        return self.turn.reference is None and not self.turn.sentence
