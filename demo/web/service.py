"""Visitors' dialogues on one collection, within the limits. The pages and the API share it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from PIL import Image

from cirplant_core import CirplantError, Collection, Dialogue, images
from cirplant_core.collection.anonymous import anonymous
from cirplant_core.composers import Composer
from cirplant_core.dialogue import FrontEnd, Seen, moves
from cirplant_core.dialogue.store import DamagedDialogue, Visitor, dialogue_store
from cirplant_core.errors import DatabaseUnavailable
from cirplant_core.search.inputs import UPLOAD_SIDE
from cirplant_core.study.registry import StudyRegistry

from .composer_registry import ComposerRegistry
from .limits import PRIVATE, PUBLIC, Queue, Refusal, without_paths

NO_DATES_OR_PLACES = "Dates and places are off here."
_TIDY_SECONDS = 600
_ENTRIES_PER_STEP = 10


class SearchService:
    def __init__(
        self,
        collection: Collection,
        composers: Sequence[Composer],
        studies: StudyRegistry,
        *,
        public: bool,
        dates_and_places: bool | None = None,
    ) -> None:
        wanted = not public if dates_and_places is None else dates_and_places
        if public and not wanted:
            collection = anonymous(collection)
        self.collection, self.studies, self.public = collection, studies, public
        self.dates_and_places = wanted and not collection.dataset
        collection.updater.texts.is_on &= self.dates_and_places
        # An original file holds its date and GPS position, which a web copy does not.
        self.serves_originals = wanted and not public
        self.composers = ComposerRegistry(collection, composers)
        self.limits = PUBLIC if public else PRIVATE
        self.queue = Queue(self.limits.queue)

    def keep_house(self) -> None:
        """Load the models before anyone asks, then expire what is old, for as long as we run."""
        self.collection.updater.watch(self._follow_the_pictures)
        with suppress(CirplantError):  # The first search meets the same error, and shows it.
            self.collection.encoder.encode_texts(["a photo"])
            for composer in self.composers.all():
                composer.warm_up(composer.features_of(self.collection))
            self.collection.updater.wait()
            self._follow_the_pictures()
        while True:
            with suppress(CirplantError):
                dialogue_store().expire(self.limits.stored)
            time.sleep(_TIDY_SECONDS)

    def _follow_the_pictures(self) -> None:
        """Give new pictures their vectors in each composer's space, so no search waits for it."""
        if self.dates_and_places:
            self.collection.when_and_where().prepare()
            self.collection.labels().prepare()
        for composer in self.composers.all():
            composer.gallery(composer.features_of(self.collection))

    def visitor(self, token: str) -> Visitor:
        return Visitor(token, self.limits.lifetime)

    def told(self, message: str) -> str:
        """An error or a notice, as this server's users may hear it."""
        return without_paths(message) if self.public else message

    def check_sentence(self, sentence: str) -> str:
        self.limits.check_sentence(sentence)
        return sentence

    def check_length(self, talk: Dialogue, *, grows: bool, uploads: bool = False) -> None:
        """`grows` is for a move that adds a step to the tree, and `uploads` a picture too."""
        history = talk.history
        # Pins, undos and the like add no step, but they too lengthen the log.
        self.limits.check_steps((len(history.entries) - 1) // _ENTRIES_PER_STEP)
        if grows:
            self.limits.check_steps(len(history.steps) - 1)
        if uploads:
            pictures = (step.reference for step in history.steps)
            self.limits.check_uploads(len({each.hash for each in pictures if each and not each.id}))

    def _make_room(self, visitor: Visitor) -> None:
        if (most := self.limits.per_visitor) is not None:
            if visitor.token and dialogue_store().count_of(visitor) >= most:
                raise Refusal(429, f"A visitor may start {most} dialogues a day. Come back later.")
            dialogue_store().expire(self.limits.stored - 1)

    def front_end(self, *, is_grid: bool) -> FrontEnd:
        """The page shows a grid, and the API a list."""
        return FrontEnd(self.composers.named, self.dates_and_places, is_grid, self.limits.results)

    def start(
        self,
        token: str,
        reference: str | bytes | None,
        chosen: moves.Configure,
        *,
        is_grid: bool = True,
    ) -> Dialogue:
        """`reference` is an id, or the bytes of an uploaded file."""
        picture = self.decode(reference) if isinstance(reference, bytes) else reference
        visitor = self.visitor(token)
        default = self.composers.default
        settings = moves.Settings(composer=default.name, dates_and_places=self.dates_and_places)
        self._make_room(visitor)
        talk = Dialogue(
            self.collection,
            picture,
            composer=default,
            _visitor=visitor,
            _settings=chosen.applied_to(settings),
        )
        talk.front_end = self.front_end(is_grid=is_grid)
        return talk

    def decode(self, upload: bytes) -> Image.Image:
        self.limits.check_upload_size(len(upload))
        try:
            return images.decode(upload, UPLOAD_SIDE, max_pixels=self.limits.pixels)
        except images.UnreadableImage as error:
            raise CirplantError(f"Cannot use that file: {error}.") from error

    def open(self, id: str, *, is_grid: bool = True) -> Dialogue:
        front_end = self.front_end(is_grid=is_grid)
        try:
            return Dialogue.resume(
                self.collection, id, composer=self.composers.default, _front_end=front_end
            )
        except DatabaseUnavailable:
            raise
        except CirplantError as error:
            raise Refusal(410 if isinstance(error, DamagedDialogue) else 404, str(error)) from error

    def open_for(self, token: str, id: str, seen: Seen, *, is_grid: bool = True) -> Dialogue:
        """Only its owner sees what was added after the version that a link names."""
        talk = self.open(id, is_grid=is_grid)
        if talk.owner != token and 0 < (seen.version or 0) < len(talk.history.entries):
            talk = talk.draft(seen.version)
        if seen.step is not None:
            talk.history.stand_at(seen.step)
        return talk

    def snapshot(self, token: str, id: str, seen: Seen) -> str:
        """The id of a copy of the path on show. No browser owns it, so it never changes."""
        talk = self.open(id).draft(seen.version)
        if seen.step is not None:
            talk.history.stand_at(seen.step)
        nobody = self.visitor(f"shared by {token}")
        self._make_room(nobody)
        return talk.copy_for(nobody, only_the_path=True)

    @contextmanager
    def changing(
        self, token: str, id: str, seen: Seen, *, is_grid: bool = True
    ) -> Iterator[Dialogue]:
        """Whoever follows another's link goes on in a copy of their own."""
        with self.queue.turn():
            talk = self.open_for(token, id, seen, is_grid=is_grid)
            if talk.owner != token:
                visitor = self.visitor(token)
                self._make_room(visitor)
                talk = self.open_for(token, talk.copy_for(visitor), seen, is_grid=is_grid)
            yield talk
