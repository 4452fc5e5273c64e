"""The studies that a server offers, as its judging and results routes share them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from fastapi import Response

from cirplant_core import Study
from cirplant_core.composers import Composer
from cirplant_core.study.registry import PRACTICE, StudyRegistry
from cirplant_core.study.replication.mirror import Mirror
from cirplant_core.study.storage.locations import study_names

from .limits import Refusal
from .secret import researcher_secret

NOT_KEPT = (
    "This study takes no answers, because a Space's disk is wiped at each restart and they would "
    "be lost. The researcher must set CIRPLANT_STORE or CIRPLANT_DATABASE_URL."
)
STORE_IS_DOWN = "Answers cannot be saved just now, so the study is paused."


@dataclass
class Studies:
    """What this server offers. `names` None is every study that there is."""

    registry: StudyRegistry
    default: str = PRACTICE
    names: list[str] | None = None
    mirror: Mirror | None = None
    disk_is_wiped: bool = False
    composers: Callable[[], list[Composer]] = list  # For Results to set beside the people.
    secret: str = field(default_factory=researcher_secret)
    # Held while a composer is scored, so that a repeated request reuses the first one's vectors.
    scoring: threading.Lock = field(default_factory=threading.Lock)

    def offered(self) -> list[str]:
        return self.names or list(dict.fromkeys([self.default, *study_names(), PRACTICE]))

    def get(self, name: str) -> Study:
        if (name := name or self.default) not in self.offered():
            raise Refusal(404, "There is no such study here. Check the link.")
        return self.registry.get(name)

    def mirror_of(self, study: Study) -> Mirror | None:
        return self.mirror if self.mirror and self.mirror.study.name == study.name else None

    def not_kept(self, study: Study) -> str | None:
        kept = study.files.is_shared or self.mirror_of(study)
        lost = self.disk_is_wiped and not study.design.practice and not kept
        return NOT_KEPT if lost else None

    def why_paused(self, study: Study) -> str | None:
        """Why the study may take no answer now, or None if an answer would be kept."""
        if not (mirror := self._keeper_of(study)):
            return self.not_kept(study)
        # A disk that lasts can hold the answers until a store that has worked comes back.
        at_risk = not mirror.has_written or (self.disk_is_wiped and mirror.is_behind)
        return STORE_IS_DOWN if at_risk else None

    def confirm_saved(self, study: Study, participant: str) -> bool:
        """Whether all of their answers are in the store. If not, the next copy is hurried."""
        if (mirror := self._keeper_of(study)) and not mirror.holds_answers_of(participant):
            mirror.hurry()
            return False
        return True

    def _keeper_of(self, study: Study) -> Mirror | None:
        """A study in a database is kept there, whatever becomes of a store."""
        return None if study.files.is_shared else self.mirror_of(study)


def picture_of(study: Study, image: str, cache: str) -> Response:
    try:
        content = study.image(image).read_bytes()
    except (KeyError, OSError) as error:
        raise Refusal(404, "The study has no such picture on this machine.") from error
    return Response(content, media_type="image/jpeg", headers={"cache-control": cache})
