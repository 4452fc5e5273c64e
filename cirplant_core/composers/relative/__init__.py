"""The default composer: the blend, and whatever else a reading of the sentence makes relevant."""

from collections.abc import Sequence

import numpy as np

from ...collection import Features
from ...encoders import TextImageEncoder
from ...language.reader import Part, Reading, understand
from ..blend import Blend
from ..evidence import Evidence, ReferenceImage
from .evidence import RelativeEvidence
from .reference import Resolved
from .vocabulary import from_captions, phrase_vectors


class Relative(Blend):
    name, title = "relative", "Relative"
    description = "Reads what to keep, change, count and compare. Needs no training."

    def understood(
        self, features: Features, reference: np.ndarray | None, sentence: str
    ) -> Sequence[Part]:
        encoder = self._text_encoder(features)
        return Resolved(encoder, features.index, reference, understand(sentence)).parts

    def wanted_vectors(self, encoder: TextImageEncoder, texts: Sequence[str]) -> np.ndarray:
        if encoder.caption_serves_for_words:
            return from_captions(encoder, texts)
        return super().wanted_vectors(encoder, texts)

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
