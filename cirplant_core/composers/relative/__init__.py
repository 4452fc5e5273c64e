"""The default composer: the blend, and whatever else a reading of the sentence makes relevant."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...collection import Features
from ...encoders import TextImageEncoder
from ...language.reader import Reading, understand
from ..blend import Blend
from ..evidence import Evidence, ReferenceImage
from .evidence import RelativeEvidence
from .reference import Resolved, implies_subject
from .vocabulary import from_caption, phrase_vectors


class Relative(Blend):
    name, title = "relative", "Relative"
    description = "Reads what to keep, change, count and compare. Needs no training."
    shares_words = True

    def kept(
        self, features: Features, reference: np.ndarray | None, sentence: str
    ) -> Mapping[str, str]:
        encoder = self._text_encoder(features)
        return Resolved(encoder, features.index, reference, understand(sentence)).kept

    def wanted_vector(
        self, encoder: TextImageEncoder, sentence: str, *, has_reference: bool
    ) -> np.ndarray:
        reading = understand(sentence)
        if encoder.caption_serves_for_words and not (has_reference and implies_subject(reading)):
            return from_caption(encoder, reading.wording.wanted)
        return super().wanted_vector(encoder, sentence, has_reference=has_reference)

    def warm_up(self, features: Features) -> None:
        phrase_vectors(self._text_encoder(features))

    def evidence(
        self,
        features: Features,
        references: Sequence[ReferenceImage | None],
        sentences: Sequence[str],
        weight: float,
    ) -> list[Evidence]:
        def on(shown: ReferenceImage | None, sentence: str) -> Evidence:
            reading = understand(sentence)
            has_words = (reading.parts and weight) if shown else any(reading.wording)
            if has_words and len(features.index):
                return self._weigh(features, shown, reading, weight if shown else 1)
            return Blend.evidence(self, features, [shown], [sentence], weight)[0]

        return list(map(on, references, sentences))

    def _weigh(
        self,
        features: Features,
        shown: ReferenceImage | None,
        reading: Reading,
        weight: float,
    ) -> Evidence:
        return RelativeEvidence(features, self._text_encoder(features), shown, reading, weight)
