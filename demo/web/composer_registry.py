"""The composers that the page offers. A visitor names one by its key, never by path or code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from cirplant_core import CirplantError, Collection, Composer
from cirplant_core.background import Background
from cirplant_core.composers import CIRPLANT, DEFAULT, open_composer
from cirplant_core.composers.collection_checkpoint import (
    checkpoint_config,
    meant_by_stored,
    stored_name,
)
from cirplant_core.datasets import SAMPLE
from cirplant_core.encoders.base import Lazy
from cirplant_core.progress import Progress
from cirplant_core.training.learning import learn
from cirplant_core.training.teaching import is_trained, teach

_ALWAYS = (DEFAULT, "blend", "text-only", "image-only")


@dataclass(frozen=True)
class Offer:
    """What the page says of a composer, which is known before the composer is loaded."""

    name: str
    load: Callable[[], Composer]
    title: str
    description: str
    weighs: bool = False
    words_alone: bool = False
    uploads: bool = True


class ComposerRegistry:
    def __init__(self, collection: Collection, given: Sequence[Composer]) -> None:
        self._collection, self._job = collection, Background()
        self._own_cirplant = own = stored_name(collection.location)
        keys = {name: name for name in _ALWAYS} | {own: CIRPLANT}
        self._offers = {
            keys.get(each.name, f"given-{number}"): self._offer(each)
            for number, each in enumerate(given, 1)
        }
        self._offers |= {n: self._offer(open_composer(n)) for n in _ALWAYS if n not in self._offers}
        # A checkpoint that was given by its path is the CIRPLANT that the owner wants.
        self._can_train = not any(c.title == "CIRPLANT" and c.name != own for c in given)
        self._offer_cirplant()

    @property
    def default(self) -> Composer:
        return next(iter(self._offers.values())).load()

    def _offer(self, composer: Composer) -> Offer:
        return Offer(
            composer.name,
            lambda: composer,
            composer.title,
            composer.description,
            composer.weighs,
            composer.takes_words_alone,
            uploads=composer.features_of(self._collection).encoder is not None,
        )

    def _offer_cirplant(self) -> None:
        """Once it has been trained, or trained further, here or in another process."""
        location, offered = self._collection.location, self._offers.get(CIRPLANT)
        config = self._can_train and checkpoint_config(location, self._collection.encoder.space)
        if config and not (offered and offered.description == config.description):
            load, like_blend = (
                Lazy(partial(open_composer, CIRPLANT, on=location)),
                config.starts_at_blend,
            )
            about = config.title, config.description, like_blend, like_blend
            # A new dictionary, since other threads may be going through the old one.
            self._offers = self._offers | {CIRPLANT: Offer(self._own_cirplant, load, *about)}

    @property
    def trainable(self) -> bool:
        """Whether CIRPLANT has yet to be trained on this collection, or was cut short."""
        return self._can_train and not is_trained(self._collection)

    @property
    def training(self) -> Progress | None:
        return self._job.progress

    @property
    def closer_look(self) -> str | None:
        """What is left to do: "untaken" or "paused". The sample is not worth the download."""
        look = self._collection.closer_look
        if look.is_finished or self._collection.location == SAMPLE:
            return None
        return "paused" if look.learnt else "untaken"

    @property
    def looking(self) -> Progress | None:
        return self._collection.closer_look.job.progress

    @property
    def failure(self) -> str | None:
        return self._job.failure or self._collection.closer_look.job.failure

    def get(self, key: str | None) -> Composer:
        if key and key not in self._offers:
            raise CirplantError("That composer is not on offer here. Reload the page.")
        return self._offers[key].load() if key else self.default

    def key_of(self, name: str) -> str | None:
        """None if the composer that a stored dialogue names is no longer on offer."""
        name = meant_by_stored(name, self._collection.location)
        return next((key for key, each in self._offers.items() if each.name == name), None)

    def named(self, name: str) -> Composer:
        return self.get(self.key_of(name))

    def all(self) -> list[Composer]:
        return [offer.load() for offer in self._offers.values()]

    def listing(self) -> list[dict[str, Any]]:
        self._offer_cirplant()
        shown = ("title", "description", "weighs", "words_alone", "uploads")
        return [
            {"key": key} | {field: getattr(offer, field) for field in shown}
            for key, offer in self._offers.items()
        ]

    def start_training(self) -> None:
        if self.trainable:
            self._job.start(partial(teach, self._collection, None))

    def start_looking(self) -> None:
        if self.closer_look:
            self._collection.closer_look.job.start(partial(learn, self._collection, None))
