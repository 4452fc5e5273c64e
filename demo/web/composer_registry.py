"""The composers that the page offers. A visitor names one by its key, never by path or code."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from cirplant_core import CirplantError, Collection, Composer
from cirplant_core.background import Job
from cirplant_core.composers import (
    CIRPLANT,
    DEFAULT,
    checkpoint_config,
    cirplant_stored_name,
    open_composer,
    resolve_stored_name,
    taught_location_of,
)
from cirplant_core.datasets import SAMPLE
from cirplant_core.encoders import Lazy
from cirplant_core.errors import log
from cirplant_core.progress import Progress
from cirplant_core.training import is_trained, learn, teach

_ALWAYS_OFFERED = (DEFAULT, "blend", "text-only", "image-only")

CloserLookState = Literal["untaken", "paused"]


class ComposerView(TypedDict):
    """One entry in the page's menu of composers."""

    key: str  # What the page sends to choose it.
    title: str
    description: str
    weighs: bool  # Whether the slider between picture and words applies to it.
    words_alone: bool  # Whether it can search with no reference.
    uploads: bool  # Whether an uploaded picture can be its reference.


@dataclass(frozen=True)
class _Offer:
    name: str  # What stored dialogues call it.
    view: ComposerView  # Known before the composer is loaded.
    load: Callable[[], Composer]


class ComposerRegistry:
    """The composers of one collection by key, and the learning that the page can start."""

    def __init__(self, collection: Collection, given: Sequence[Composer]) -> None:
        """`given` are the owner's own choices, which come before the built-in ones."""
        self._collection = collection
        self._training_job = Job("Learning")
        self._cirplant_name = cirplant_stored_name(collection.location)

        self._offers: dict[str, _Offer] = {}
        self._unloadable: set[str] = set()  # The names of offers that failed to load.
        for number, composer in enumerate(given, 1):
            if composer.name in _ALWAYS_OFFERED:
                self._add(composer.name, composer)
            elif composer.name == self._cirplant_name:
                self._add(CIRPLANT, composer)
            else:
                self._add(f"given-{number}", composer)
        for name in _ALWAYS_OFFERED:
            if name not in self._offers:
                self._add(name, open_composer(name))

        # A checkpoint that was given by its path is the CIRPLANT that the owner wants.
        self._has_other_cirplant = any(
            composer.title == "CIRPLANT" and composer.name != self._cirplant_name
            for composer in given
        )
        self._offer_trained_cirplant()

    def _add(self, key: str, composer: Composer) -> None:
        view = ComposerView(
            key=key,
            title=composer.title,
            description=composer.description,
            weighs=composer.weighs,
            words_alone=composer.takes_words_alone,
            uploads=composer.features_of(self._collection).encoder is not None,
        )
        self._offers[key] = _Offer(composer.name, view, lambda: composer)

    def _offer_trained_cirplant(self) -> None:
        """Add CIRPLANT if it has been trained, or trained further, here or in another process."""
        if self._has_other_cirplant:
            return
        location = taught_location_of(self._collection)
        config = checkpoint_config(location, self._collection.encoder.space)
        if config is None:
            return
        offered = self._offers.get(CIRPLANT)
        if offered and offered.view["description"] == config.description:
            return
        view = ComposerView(
            key=CIRPLANT,
            title=config.title,
            description=config.description,
            weighs=config.starts_at_blend,
            words_alone=config.starts_at_blend,
            uploads=True,
        )
        load = Lazy(lambda: open_composer(CIRPLANT, on=location))
        self._unloadable.discard(self._cirplant_name)
        # A new dictionary, since other threads may be going through the old one.
        self._offers = self._offers | {CIRPLANT: _Offer(self._cirplant_name, view, load)}

    @property
    def default(self) -> Composer:
        first = next(iter(self._offers.values()))
        return first.load()

    def get(self, key: str | None) -> Composer:
        """The composer with this key. With none, the default."""
        if not key:
            return self.default
        if key not in self._offers:
            raise CirplantError("That composer is not on offer here. Reload the page.")
        offer = self._offers[key]
        composer = offer.load()
        self._unloadable.discard(offer.name)
        return composer

    def offers(self, key: str) -> bool:
        return key in self._offers

    def key_of(self, stored_name: str) -> str | None:
        """The key of the composer that a stored dialogue names. None if it is not on offer."""
        name = resolve_stored_name(stored_name, self._collection.location)
        for key, offer in self._offers.items():
            if offer.name == name:
                return key
        return None

    def named(self, stored_name: str) -> Composer:
        """The composer that a stored dialogue names, or the default if that is not on offer."""
        return self.get(self.key_of(stored_name))

    def each(self) -> Iterator[Composer]:
        """Load the composers one by one, the default first.

        One that cannot be loaded is left out, as the sample's CIRPLANT is with no network. It is
        tried again only when somebody chooses it, so that nothing else waits for the Hub.
        """
        for offer in self._offers.values():
            if offer.name in self._unloadable:
                continue
            try:
                composer = offer.load()
            except CirplantError as error:
                log.warning("%s", error)
                self._unloadable.add(offer.name)
            else:
                yield composer

    def all(self) -> list[Composer]:
        return list(self.each())

    def listing(self) -> list[ComposerView]:
        self._offer_trained_cirplant()
        return [offer.view for offer in self._offers.values()]

    # Learning: the training of CIRPLANT, and the closer look.

    @property
    def trainable(self) -> bool:
        """Whether CIRPLANT has yet to be trained on this collection, or was cut short."""
        return not self._has_other_cirplant and not is_trained(self._collection)

    @property
    def training(self) -> Progress | None:
        return self._training_job.progress

    def start_training(self) -> None:
        if self.trainable:
            self._training_job.start(lambda job: teach(self._collection, None, job.report))

    @property
    def closer_look_state(self) -> CloserLookState | None:
        """None if it is finished, or for the sample, which is not worth the download."""
        closer_look = self._collection.closer_look
        if closer_look.is_finished or self._collection.location == SAMPLE:
            return None
        return "paused" if closer_look.learnt else "untaken"

    @property
    def closer_look_progress(self) -> Progress | None:
        return self._collection.closer_look.job.progress

    def start_closer_look(self) -> None:
        if self.closer_look_state:
            self._collection.closer_look.start(lambda report: learn(self._collection, None, report))

    @property
    def failure(self) -> str | None:
        """Why the last training or closer look failed, if it did."""
        return self._training_job.failure or self._collection.closer_look.job.failure
