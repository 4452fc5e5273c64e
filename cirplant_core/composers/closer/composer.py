"""The composer itself, and how it keeps the closer look in step with the pictures."""

from collections.abc import Sequence
from functools import partial

from ...collection import Collection, Features
from ...collection.closer_look import CloserLook
from ...language.reader import Reading
from ...progress import OnProgress
from ..evidence import Evidence, ReferenceImage
from ..relative import Relative
from .evidence import CloserEvidence

_AT_ONCE = 8  # So few new pictures are looked at before the search, and more in the background.
_TO_TELL_THE_USUAL = 30  # Pictures. Fewer do not show what a high score is.


def _look_of(features: Features) -> CloserLook | None:
    """None before learning, and wherever the default must do without it."""
    look = features.closer_look
    return look if look and look.is_usable() else None


class RelativeWithCloserLook(Relative):
    """Until `cirplant learn` has run on a collection, it is `Relative` and no more."""

    def features_of(self, collection: Collection, progress: OnProgress | None = None) -> Features:
        """With `progress` the caller can wait, however many pictures are new."""
        features = super().features_of(collection, progress)
        if not (look := _look_of(features)):
            return features
        follows = look.is_finished and not (look.job.progress or look.job.failure)
        if follows and not collection.progress and (new := look.missing(features.index)):
            if progress or len(new) <= _AT_ONCE:
                look.take(new, progress)
            else:
                look.job.start(partial(look.take, new))
        return features

    def warm_up(self, features: Features) -> None:
        super().warm_up(features)
        if look := _look_of(features):
            look.encoder().encode_texts(["warming up"])

    def look_at(
        self, features: Features, names: Sequence[str], progress: OnProgress | None = None
    ) -> None:
        if look := _look_of(features):
            look.take(look.missing(features.index, names), progress)

    def state(self, features: Features) -> str:
        look = _look_of(features)
        return f"{look.index(features.index).fingerprint} {look.learnt}" if look else ""

    def notice(self, features: Features) -> str | None:
        if not (look := features.closer_look) or not look.learnt:
            return None
        if not look.is_usable():
            return f"These results do without the closer look. {look.trouble}"
        total = len(features.index)
        if not (missing := len(look.missing(features.index))):
            return None
        remedy = "It is under way." if look.job.progress else "`cirplant learn` does the rest."
        return f"{total - missing:,} of {total:,} pictures have had a closer look. {remedy}"

    def _weigh(
        self,
        features: Features,
        shown: ReferenceImage | None,
        reading: Reading,
        weight: float,
    ) -> Evidence:
        look, index = _look_of(features), features.index
        if not look or len(look.index(index)) < min(_TO_TELL_THE_USUAL, len(index) / 2):
            return super()._weigh(features, shown, reading, weight)
        return CloserEvidence(features, self._text_encoder(features), shown, reading, weight, look)
