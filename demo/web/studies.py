"""The studies that a server offers, as its judging and results routes share them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from fastapi import Response

from cirplant_core import Composer, Study
from cirplant_core.study import PRACTICE, Mirror, StudyRegistry, study_names

from .limits import Refusal
from .routing import jpeg_response
from .secret import researcher_secret

NOT_KEPT = (
    "This study takes no answers, because a Space's disk is wiped at each restart and they would "
    "be lost. The researcher must set CIRPLANT_STORE or CIRPLANT_DATABASE_URL."
)
STORE_IS_DOWN = "Answers cannot be saved just now, so the study is paused."


@dataclass
class Studies:
    """Which studies this server offers, and whether their answers are safe here."""

    registry: StudyRegistry
    default: str = PRACTICE  # The study of a link that names none.
    names: list[str] | None = None  # Those on offer. None is every study that there is.
    mirror: Mirror | None = None  # Copies one study's answers to a store.
    disk_is_wiped: bool = False  # Whether a restart loses the disk, as on a Space.
    composers: Callable[[], list[Composer]] = list  # For Results to set beside the people.
    secret: str = field(default_factory=researcher_secret)
    # Held while a composer is scored, so that a repeated request reuses the first one's vectors.
    scoring_lock: threading.Lock = field(default_factory=threading.Lock)

    def offered(self) -> list[str]:
        if self.names:
            return self.names
        return list(dict.fromkeys([self.default, *study_names(), PRACTICE]))

    def get(self, name: str) -> Study:
        """The study of this name. With none, the default."""
        name = name or self.default
        if name not in self.offered():
            raise Refusal(404, "There is no such study here. Check the link.")
        return self.registry.get(name)

    def mirror_of(self, study: Study) -> Mirror | None:
        if self.mirror and self.mirror.study.name == study.name:
            return self.mirror
        return None

    def would_lose_answers(self, study: Study) -> bool:
        """Whether a restart would wipe the only copy of a real study's answers."""
        is_kept_elsewhere = study.files.is_shared or self.mirror_of(study)
        return self.disk_is_wiped and not study.design.practice and not is_kept_elsewhere

    def why_paused(self, study: Study) -> str | None:
        """Why the study may take no answer now, or None if an answer would be kept."""
        mirror = self._mirror_relied_on(study)
        if mirror is None:
            return NOT_KEPT if self.would_lose_answers(study) else None
        # A disk that lasts can hold the answers until a store that has worked comes back.
        is_at_risk = not mirror.has_written or (self.disk_is_wiped and mirror.is_behind)
        return STORE_IS_DOWN if is_at_risk else None

    def confirm_saved(self, study: Study, participant: str) -> bool:
        """Whether all of their answers are in the store. If not, the next copy is hurried."""
        mirror = self._mirror_relied_on(study)
        if mirror is None or mirror.holds_answers_of(participant):
            return True
        mirror.hurry()
        return False

    def _mirror_relied_on(self, study: Study) -> Mirror | None:
        """None for a study in a database, which is kept there whatever becomes of a store."""
        return None if study.files.is_shared else self.mirror_of(study)


def study_picture(study: Study, image: str, *, cache_control: str) -> Response:
    try:
        jpeg = study.image(image).read_bytes()
    except (KeyError, OSError) as error:
        raise Refusal(404, "The study has no such picture on this machine.") from error
    return jpeg_response(jpeg, cache_control=cache_control)
