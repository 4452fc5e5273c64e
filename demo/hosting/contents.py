"""What is to go into a Space."""

from dataclasses import dataclass

from cirplant_core import Collection, Study
from cirplant_core.composers import Composer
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
    def packs_study(self) -> bool:
        """A study that is in the database is read from there, and none of it is published."""
        return self.study is not None and not database_url()
