"""The composers that the page offers. A visitor names one by its key, never by path or code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cirplant_core import CirplantError, Collection, Composer
from cirplant_core.composers import DEFAULT, SAMPLE_TRAINED, open_composer, sample_config
from cirplant_core.datasets import SAMPLE
from cirplant_core.encoders.base import Lazy
from cirplant_core.progress import OnProgress, Progress
from cirplant_core.training.adaptation import is_learnt, learn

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
        self._collection, self._job = collection, collection.closer_look.job
        self._offers = {
            each.name
            if each.name in (*_ALWAYS, SAMPLE_TRAINED)
            else f"given-{number}": self._offer(each)
            for number, each in enumerate(given, 1)
        }
        self._offers |= {n: self._offer(open_composer(n)) for n in _ALWAYS if n not in self._offers}
        self.default = next(iter(self._offers.values())).load()
        # A checkpoint that was given by its path is the CIRPLANT that the owner wants.
        self._can_learn = not any(c.title == "CIRPLANT" and c.name != SAMPLE_TRAINED for c in given)
        self._offer_cirplant()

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

    def _offer_cirplant(self, *, anew: bool = False) -> None:
        """Once learning has begun, here or in another process."""
        collection, offer = self._collection, None
        if not self._can_learn or (SAMPLE_TRAINED in self._offers and not anew):
            return
        if collection.location != SAMPLE:
            if collection.closer_look.learnt:
                composer = open_composer(SAMPLE_TRAINED, on=collection.location)
                about = composer.title, composer.description
                offer = Offer(composer.name, lambda: composer, *about, True, True)
        elif config := sample_config(collection.encoder.space):
            load = Lazy(lambda: open_composer(SAMPLE_TRAINED))
            offer = Offer(SAMPLE_TRAINED, load, config.title, config.description)
        if offer:  # A new dictionary, since other threads may be going through the old one.
            self._offers = self._offers | {SAMPLE_TRAINED: offer}

    @property
    def trainable(self) -> bool:
        """Whether CIRPLANT has yet to learn this collection, or was cut short."""
        return self._can_learn and not is_learnt(self._collection)

    @property
    def training(self) -> Progress | None:
        return self._job.progress

    @property
    def failure(self) -> str | None:
        return self._job.failure

    def get(self, key: str | None) -> Composer:
        if key and key not in self._offers:
            raise CirplantError("That composer is not on offer here. Reload the page.")
        return self._offers[key].load() if key else self.default

    def key_of(self, name: str) -> str | None:
        """None if the composer that a stored dialogue names is no longer on offer."""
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
        def job(progress: OnProgress) -> None:
            learn(self._collection, progress=progress)
            self._offer_cirplant(anew=True)

        if self.trainable:
            self._job.start(job)
