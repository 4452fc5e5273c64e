"""What is to go into a Space."""

from dataclasses import dataclass

from cirplant_core import Collection, Study
from cirplant_core.collection import anonymous
from cirplant_core.composers import DEFAULT, Composer
from cirplant_core.datasets import SAMPLE
from cirplant_core.storage.files import database_url


@dataclass
class Contents:
    collection: Collection
    composer: Composer | None = None
    study: Study | None = None
    store: str | None = None
    private_data: str | None = None
    composer_is_default: bool = True
    dates_and_places: bool = False
    overflow: str | None = None  # It becomes `private_data` if the Space would be too large.
    uses_database: bool = False

    @property
    def keeps_names(self) -> bool:
        """File and folder names tell dates, places and people, so they go only where those do."""
        return self.dates_and_places or self.collection.dataset is not None

    @property
    def title(self) -> str:
        return self.collection.name if self.keeps_names else anonymous.NAME

    @property
    def has_closer_look(self) -> bool:
        """Only where the default composer leads, since the Space must then load a large model."""
        leads = self.composer is None or self.composer.name == DEFAULT
        collection = self.collection
        return leads and collection.location != SAMPLE and collection.closer_look.is_finished

    @property
    def packs_study(self) -> bool:
        """Whether the study goes into the files. One in a database is read from there."""
        return self.study is not None and not database_url()
