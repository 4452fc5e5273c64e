"""Plain searches with the same encoder, which a simulated person can use in place of a dialogue."""

from collections.abc import Iterable

from cirplant_core import Collection, Hit
from cirplant_core.composers.blend import slerp

from ..common import SENTENCE_SHARE


class LastPictureAndSentence:
    """Searches for a vector between the last picture's and the last sentence's."""

    def __init__(self, photos: Collection, reference: str | None) -> None:
        self._photos = photos
        self._reference = reference
        self._pinned: list[str] | None = None

    def say(self, sentence: str, k: int) -> list[Hit]:
        assert self._reference is not None, "This baseline needs a picture."
        index = self._photos.index
        picture = index.vectors([self._reference])[0]
        words = self._photos.encoder.encode_texts([sentence])[0]
        query = slerp(picture, words, SENTENCE_SHARE)
        return index.search(query, k, within=self._pinned, without=[self._reference])

    def pick(self, id: str) -> None:
        self._reference = id

    def pin(self, ids: Iterable[str]) -> None:
        self._pinned = list(ids)


class JoinedSentences(LastPictureAndSentence):
    """Searches for all the sentences at once. The last picture is only left out of the hits."""

    def __init__(self, photos: Collection, reference: str | None) -> None:
        super().__init__(photos, reference)
        self._text = ""

    def say(self, sentence: str, k: int) -> list[Hit]:
        self._text = f"{self._text} {sentence}".strip()
        words = self._photos.encoder.encode_texts([self._text])[0]
        left_out = [] if self._reference is None else [self._reference]
        return self._photos.index.search(words, k, within=self._pinned, without=left_out)
