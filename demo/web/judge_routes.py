"""Judging, which anyone with the link may do."""

from collections.abc import AsyncIterator, Callable
from dataclasses import asdict
from typing import Annotated, Any

from cachetools import TTLCache
from fastapi import APIRouter, Depends, Path, Response
from pydantic import BaseModel, Field

from cirplant_core import Study
from cirplant_core.composers import open_composer
from cirplant_core.errors import StorageFailure, log
from cirplant_core.study.design import CHOICES
from cirplant_core.study.results.composer_scores import composer_score
from cirplant_core.study.results.practice import review
from cirplant_core.study.study import Position, StudyClosed, check_participant_id

from .limits import Queue, Refusal
from .studies import STORE_IS_DOWN, Studies, picture_of

_MOST_PARTICIPANTS = 20_000
_MOST_WAITING_FOR_A_SCORE = 8  # More would take the threads that answers need.
_LOG_AGAIN_SECONDS = 60


class Arrival(BaseModel):
    participant: str
    consent: bool = False
    study_id: str = ""
    session_id: str = ""


class Answer(BaseModel):
    token: str
    position: int = Field(ge=1, le=CHOICES)
    seconds: float | None = None
    flagged: bool = False


def _state(studies: Studies, study: Study, participant: str, position: Position) -> dict[str, Any]:
    settings = study.design.settings
    page: dict[str, Any] = {
        "practice": study.design.practice,
        "instructions": settings.instructions,
    }
    (has_joined, has_withdrawn, closed), done, trial, ahead = position
    if has_withdrawn:
        return page | {"stage": "withdrawn"}
    if not has_joined:
        if study.design.practice:
            hidden, items = studies.registry.secrets(), study.design.items
            page |= {"unscored": sum(hidden(item.as_pair()) for item in items), "pairs": len(items)}
        return page | {"stage": "closed" if closed else "consent", "text": settings.consent}
    total = study.design.most_per_participant + settings.checks
    page |= {"done": done, "total": max(total, done + 1 if trial else done)}
    if trial:
        page |= {"stage": "trial", "token": trial.token, "sentence": trial.sentence}
        return page | {"ahead": ahead}
    if not done:
        return page | {"stage": "closed" if closed else "full"}
    if not studies.confirm_saved(study, participant):
        return page | {"stage": "saving"}
    page |= {"code": settings.completion_code, "return_url": settings.return_url}
    if study.design.practice:
        found = review(study, participant, studies.registry.secrets())
        misses = [asdict(miss) for miss in found.misses]
        page["review"] = {"scored": len(found.items), "misses": misses, "withheld": found.withheld}
    return page | {"stage": "finished", "closed": closed}


def _storage_guard() -> Callable[[], AsyncIterator[None]]:
    """A participant cannot mend a full disk. Their page keeps its choice and asks again on a 503,
    and the cause goes to the researcher's log.
    """
    logged: TTLCache[str, bool] = TTLCache(16, _LOG_AGAIN_SECONDS)

    async def guard() -> AsyncIterator[None]:
        try:
            yield
        except StorageFailure as error:
            if str(error) not in logged:
                logged[str(error)] = True
                log.error("Participants are kept waiting. %s", error)
            raise Refusal(503, STORE_IS_DOWN) from error

    return guard


def judging_routes(studies: Studies) -> APIRouter:
    """A trial reaches the browser as a random token and a sentence, and nothing else."""
    routes = APIRouter(prefix="/api/judge", dependencies=[Depends(_storage_guard())])
    waiting = Queue(_MOST_WAITING_FOR_A_SCORE)

    @routes.post("/state")
    def arrive(arrival: Arrival, study: str = "") -> Any:
        chosen, participant = studies.get(study), arrival.participant
        check_participant_id(participant)
        if reason := studies.why_paused(chosen):
            return {"stage": "paused", "reason": reason}
        if arrival.consent and not chosen.ledger.has_withdrawn(participant):
            if chosen.ledger.participant_count() >= _MOST_PARTICIPANTS:
                raise Refusal(429, "This study has all the participants that it can take.")
            chosen.join(participant, study_id=arrival.study_id, session_id=arrival.session_id)
        return _state(studies, chosen, participant, chosen.position_of(participant))

    @routes.post("/answer")
    def answer(answer: Answer, study: str = "") -> Any:
        chosen = studies.get(study)
        if reason := studies.why_paused(chosen):  # The page keeps the choice, and sends it again.
            raise Refusal(503, reason)
        participant, trial = chosen.trial_with(answer.token)
        choice, seconds = trial.candidates[answer.position - 1], answer.seconds
        remark = {}
        with chosen.ledger.transaction():  # One wait for the lock and the disk, not two.
            try:
                chosen.record(participant, trial.pair_id, choice, seconds, flagged=answer.flagged)
            except StudyClosed as error:
                remark = {"unsaved": str(error)}
            position = chosen.position_of(participant)
        return _state(studies, chosen, participant, position) | remark

    @routes.post("/composer")
    def composer_beside(arrival: Arrival, study: str = "") -> Any:
        """How many of one person's practice pairs the default composer gets right."""
        chosen = studies.get(study)
        check_participant_id(arrival.participant)
        items = review(chosen, arrival.participant, studies.registry.secrets()).items
        composer = next(iter(studies.composers()), None) or open_composer()
        with waiting.turn(), studies.scoring:
            percent = composer_score(chosen.folder, chosen.design, items, composer)
        return {"title": composer.title, "right": round(len(items) * (percent or 0) / 100)}

    @routes.get("/picture/{token}/{place}")
    def picture(
        token: str, place: Annotated[int, Path(ge=0, le=CHOICES)], study: str = ""
    ) -> Response:
        chosen = studies.get(study)
        _, trial = chosen.trial_with(token)
        image = [trial.reference, *trial.candidates][place]
        return picture_of(chosen, image, "private, max-age=3600")

    return routes
