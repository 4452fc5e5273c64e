"""The composer itself, and how it keeps the closer look in step with the pictures."""

from collections.abc import Sequence
from functools import partial

from ...collection import Collection, Features
from ...collection.closer_look import CloserLook
from ...errors import CirplantError
from ...language.reader import Reading
from ...progress import OnProgress
from ..evidence import Evidence, ReferenceImage
from ..relative import Relative
from .evidence import WEIGHTS, CloserEvidence

_AT_ONCE = 8  # So few new pictures are looked at before the search, and more in the background.


def _look_of(features: Features) -> CloserLook:
    if features.closer_look is None:
        raise CirplantError(
            "CIRPLANT looks at the pictures themselves, and only their features are here. Leave "
            "out --features, or give a checkpoint that `cirplant train` fitted to them."
        )
    return features.closer_look


class Cirplant(Relative):
    name, title = "cirplant", "CIRPLANT"
    description = (
        "Reads the sentence with each picture's tags and regions. Trained on generated scenes; "
        "not the paper's exact model."
    )

    def features_of(self, collection: Collection, progress: OnProgress | None = None) -> Features:
        """With `progress` the caller can wait, however many pictures are new."""
        features = super().features_of(collection, progress)
        look, job = _look_of(features), _look_of(features).job
        follows = look.learnt and look.learnt.finished and not (job.progress or job.failure)
        if follows and not collection.progress and (new := look.missing(features.index)):
            if progress or len(new) <= _AT_ONCE:
                look.take(new, progress)
            else:
                job.start(partial(look.take, new))
        return features

    def warm_up(self, features: Features) -> None:
        super().warm_up(features)
        _look_of(features).encoder().large.encode_texts(["warming up"])

    def look_at(
        self, features: Features, names: Sequence[str], progress: OnProgress | None = None
    ) -> None:
        look = _look_of(features)
        look.take(look.missing(features.index, names), progress)

    def state(self, features: Features) -> str:
        look = _look_of(features)
        return f"{look.index(features.index).fingerprint} {look.learnt}"

    def notice(self, features: Features) -> str | None:
        look, total = _look_of(features), len(features.index)
        if not (missing := len(look.missing(features.index))):
            return None
        remedy = (
            "It is looking now."
            if look.job.progress
            else "Learning does the rest: `cirplant learn`."
        )
        return (
            f"CIRPLANT has had a closer look at {total - missing:,} of {total:,} pictures, and "
            f"knows no more of the others than the default composer does. {remedy}"
        )

    def _weigh(
        self,
        features: Features,
        shown: ReferenceImage | None,
        reading: Reading,
        weight: float,
    ) -> Evidence:
        look, encoder = _look_of(features), self._text_encoder(features)
        weights = WEIGHTS | (look.learnt.weights if look.learnt else {})
        return CloserEvidence(features, encoder, shown, reading, weight, look=look, weights=weights)
