"""The default composer's terms. docs/ranking.md explains each."""

from collections.abc import Sequence

import numpy as np

from ...collection import Features
from ...encoders import TextImageEncoder, unit
from ...index import inner
from ...language.reader import Reading, settings_in
from ...language.subjects import subject_in
from ..blend import Directions, blended_query
from ..evidence import Evidence, ReferenceImage, Terms, deviations, softplus, standard
from .probes import Probes
from .reference import Resolved
from .vocabulary import as_caption, from_caption, phrase_vectors

_PLAINLY_SO = 2.0  # In standard deviations. Beyond it, more of a likeness earns nothing.
# Few pictures show any one activity, so those that do stand out further than for a place.
_PLAINLY_SHOWN = {"place": 2.5, "activity": 4.0}
# Shots of one scene are at least this alike, once the collection's mean is taken out.
_SAME_SCENE = 0.6


class RelativeEvidence(Evidence):
    def __init__(
        self,
        features: Features,
        encoder: TextImageEncoder,
        shown: ReferenceImage | None,
        reading: Reading,
        weight: float,
    ) -> None:
        self.gallery, self._phrases = index, phrases = features.index, phrase_vectors(encoder)
        self._reference = reference = None if shown is None else unit(shown.feature)
        self._resolved = resolved = Resolved(encoder, index, reference, reading)
        wanted, removed, replaced = wording = resolved.wording
        self._caption = resolved.caption and as_caption(resolved.caption)
        # Where the caption says just what is wanted, one pass of the encoder serves for both.
        is_same = bool(wanted) and resolved.caption == wanted and encoder.caption_serves_for_words
        texts = [t for t in ("" if is_same else wanted, *removed, *replaced, self._caption) if t]
        texts += [text for text in resolved.carried_over if text not in phrases]
        said = dict(zip(texts, encoder.encode_texts(texts), strict=True)) if texts else {}
        if is_same:
            said.setdefault(wanted, from_caption(encoder, wanted))
        directions = Directions(phrases | said)

        unplaced = (text for text in resolved.carried_over if text != resolved.place)
        self._carried_over = {text: (said if text in said else phrases)[text] for text in unplaced}
        self._removed = [*map(directions.of, (*removed, *replaced))]
        self._probes = None
        blend = blended_query(index, directions, reference, wording, weight)
        self.queries = {"blend" if wanted else "blend without": blend}
        if not wanted:
            return
        self.of_words_alone = words = directions.words(wanted)
        self._caption_vector = said[self._caption]
        self.queries["caption"] = directions.words(self._caption)
        counted = resolved.counted(words)
        self._probes = Probes(index, phrases, reference, reading.cues(), counted)
        self.queries |= self._probes.queries
        if shown and reference is not None and weight < 1 and not resolved.changes_subject:
            self.queries["likeness"] = reference - index.mean
            if shown.is_part:
                self.queries["part"] = self.queries["likeness"]

    def of_any_turn(self, vectors: np.ndarray) -> Terms:
        return {"hub": self._probes.hub(vectors)} if self._probes else {}

    def of_this_turn(self, names: Sequence[str], vectors: np.ndarray) -> Terms:
        index, terms = self.gallery, super().of_this_turn(names, vectors)
        if (likeness := terms.get("likeness")) is not None:
            if self._resolved.reading.is_relative:
                # "Closer" rules out what is unlike the reference. Another sentence may start anew.
                terms["tied"] = np.minimum(likeness, _PLAINLY_SO)
            terms["edit"] = self._edit(vectors)
        if self._removed:
            shows = np.stack([deviations(index, vectors, thing) for thing in self._removed])
            terms["removed"] = -softplus(2 * shows - 1).sum(axis=0)
        if not self._probes:
            return terms
        terms |= self._taken_over(vectors)
        if topic := subject_in(self._resolved.reading):
            name = "new subject" if topic.is_announced else "subject"
            terms[name] = self._probes.subject(vectors, topic.noun, self._caption_vector)
        return terms | self._probes.terms(vectors)

    def _taken_over(self, vectors: np.ndarray) -> Terms:
        """How plainly each picture shows the place and the activity that are to stay."""
        queries: dict[str, list[np.ndarray]] = {"place": [], "activity": []}
        if self._resolved.surroundings is not None:
            queries["place"].append(self._resolved.surroundings)
        for text, query in self._carried_over.items():
            queries["place" if settings_in(text) else "activity"].append(query)
        terms = Terms()
        for name, own in queries.items():
            shows = [deviations(self.gallery, vectors, query) for query in own]
            if shows:
                terms[name] = np.minimum(shows, _PLAINLY_SHOWN[name]).sum(axis=0)
        return terms

    def _edit(self, vectors: np.ndarray) -> np.ndarray:
        """How far each picture is the reference's own scene, changed as the sentence asks.

        Likeness alone would put the frames of a burst first, whatever was said.
        """
        assert self._reference is not None and self.of_words_alone is not None
        index = self.gallery
        asked = standard(index, self.of_words_alone + self.queries["caption"])
        cosines = unit(vectors - index.mean) @ unit(self.queries["likeness"])
        gain = inner(vectors, asked) - self._reference @ asked
        return softplus(20 * (cosines - _SAME_SCENE)) / 2 * np.clip(gain, 0, 1)
