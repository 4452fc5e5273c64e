"""The blend, and whatever other evidence a reading of the sentence makes relevant."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...collection import Features
from ...encoders import TextImageEncoder
from ...language.reader import Reading, understand
from ..blend import Blend
from ..evidence import Evidence, ReferenceImage
from .evidence import RelativeEvidence
from .reference import ResolvedSentence, implies_subject
from .vocabulary import estimate_from_caption, phrase_vectors


class Relative(Blend):
    """Reads a sentence in the light of its reference, and gives a term for each thing it asks."""

    name = "relative"
    title = "Relative"
    description = "Reads what to keep, change, count and compare. Needs no training."
    shares_words = True
    sees_parts = True

    def evidence(
        self,
        features: Features,
        references: Sequence[ReferenceImage | None],
        sentences: Sequence[str],
        weight: float,
    ) -> list[Evidence]:
        return [
            self._evidence_of_turn(features, reference, sentence, weight)
            for reference, sentence in zip(references, sentences, strict=True)
        ]

    def _evidence_of_turn(
        self, features: Features, reference: ReferenceImage | None, sentence: str, weight: float
    ) -> Evidence:
        reading = understand(sentence)
        if reference:
            words_count = bool(reading.parts and weight)
        else:
            wording = reading.wording
            words_count = bool(wording.wanted or wording.removed or wording.replaced)
        if not words_count or not len(features.index):
            return super().evidence(features, [reference], [sentence], weight)[0]
        return self._evidence_of_reading(features, reference, reading, weight if reference else 1)

    def _evidence_of_reading(
        self, features: Features, reference: ReferenceImage | None, reading: Reading, weight: float
    ) -> Evidence:
        return RelativeEvidence(features, self._text_encoder(features), reference, reading, weight)

    def describe_kept(
        self, features: Features, reference: np.ndarray | None, sentence: str
    ) -> Mapping[str, str]:
        encoder = self._text_encoder(features)
        resolved = ResolvedSentence(encoder, features.index, reference, understand(sentence))
        return resolved.describe_kept()

    def wanted_vector(
        self, encoder: TextImageEncoder, sentence: str, *, has_reference: bool
    ) -> np.ndarray:
        reading = understand(sentence)
        # The caption of "closer" is "dog, closer", so the turn has encoded the bare words too.
        caption_adds_subject = has_reference and implies_subject(reading)
        if encoder.caption_serves_for_words and not caption_adds_subject:
            return estimate_from_caption(encoder, reading.wording.wanted)
        return super().wanted_vector(encoder, sentence, has_reference=has_reference)

    def state(self, features: Features) -> str:
        return str(features.parts.version) if features.parts else ""

    def warm_up(self, features: Features) -> None:
        phrase_vectors(self._text_encoder(features))
