"""The Judge page's routes, which anyone with the link may call.

A trial reaches the browser as a random token and a sentence, and nothing else.
"""

import time
from collections.abc import AsyncIterator
from typing import Annotated, Literal, Required, TypedDict

from fastapi import Depends, Path, Response
from pydantic import BaseModel, Field

from cirplant_core import Study
from cirplant_core.composers import open_composer
from cirplant_core.errors import StorageFailure, log
from cirplant_core.study import (
    CHOICES,
    Position,
    StudyClosed,
    check_participant_id,
    composer_score,
    review_practice,
)

from .limits import Queue, Refusal
from .routing import Routes
from .studies import STORE_IS_DOWN, Studies, study_picture

_MOST_PARTICIPANTS = 20_000
_MOST_WAITING_FOR_A_SCORE = 8  # More would take the threads that answers need.
_LOG_AGAIN_SECONDS = 60

Stage = Literal["paused", "withdrawn", "consent", "closed", "full", "trial", "saving", "finished"]


class Arrival(BaseModel):
    participant: str
    consent: bool = False
    study_id: str = ""  # This and the next are a recruiting site's own, for the export.
    session_id: str = ""


class Answer(BaseModel):
    token: str  # The trial's.
    position: int = Field(ge=1, le=CHOICES)  # Of the chosen picture.
    seconds: float | None = None
    flagged: bool = False


class MissView(TypedDict):
    """A practice pair that was answered wrongly."""

    token: str
    sentence: str
    chosen: int  # This and `target` are places in the trial, from 1.
    target: int


class ReviewView(TypedDict):
    """How a person did in practice."""

    scored: int
    misses: list[MissView]
    withheld: int  # Answers that were not scored, since an open study asks about their pictures.


class JudgeState(TypedDict, total=False):
    """What the Judge page is to show. Which fields there are depends on the stage."""

    stage: Required[Stage]
    reason: str  # Why the study is paused. Nothing else comes with that stage.
    practice: bool
    instructions: str
    unsaved: str  # Why the answer that was just sent was not recorded.

    # Before the person has joined.
    text: str  # What they are asked to consent to.
    pairs: int  # In practice: how many pairs there are,
    unscored: int  # and how many of those an open study is asking about.

    # Once they have joined.
    done: int
    total: int

    # In a trial.
    token: str
    sentence: str
    ahead: str | None  # The next trial's token, so that its pictures can be fetched early.

    # When they have finished.
    code: str
    return_url: str
    review: ReviewView  # Only in practice.
    closed: bool


class ComposerScore(TypedDict):
    title: str
    right: int  # Of the person's practice pairs.


def judge_routes(studies: Studies) -> Routes:
    routes = Routes(prefix="/api/judge", dependencies=[Depends(_StorageGuard().guard)])
    score_queue = Queue(_MOST_WAITING_FOR_A_SCORE)

    @routes.post("/state")
    def arrive(arrival: Arrival, study: str = "") -> JudgeState:
        chosen = studies.get(study)
        participant = arrival.participant
        check_participant_id(participant)
        pause_reason = studies.why_paused(chosen)
        if pause_reason:
            return JudgeState(stage="paused", reason=pause_reason)
        if arrival.consent and not chosen.ledger.has_withdrawn(participant):
            if chosen.ledger.participant_count() >= _MOST_PARTICIPANTS:
                raise Refusal(429, "This study has all the participants that it can take.")
            chosen.join(participant, study_id=arrival.study_id, session_id=arrival.session_id)
        return _state(studies, chosen, participant, chosen.position_of(participant))

    @routes.post("/answer")
    def record_answer(answer: Answer, study: str = "") -> JudgeState:
        chosen = studies.get(study)
        pause_reason = studies.why_paused(chosen)
        if pause_reason:
            raise Refusal(503, pause_reason)  # The page keeps the choice, and sends it again.
        participant, trial = chosen.trial_with(answer.token)
        choice = trial.candidates[answer.position - 1]
        why_unsaved = None
        with chosen.ledger.transaction():  # One wait for the lock and the disk, not two.
            try:
                chosen.record(
                    participant, trial.pair_id, choice, answer.seconds, flagged=answer.flagged
                )
            except StudyClosed as error:
                why_unsaved = str(error)
            position = chosen.position_of(participant)
        state = _state(studies, chosen, participant, position)
        if why_unsaved:
            state["unsaved"] = why_unsaved
        return state

    @routes.post("/composer")
    def score_composer(arrival: Arrival, study: str = "") -> ComposerScore:
        """How many of one person's practice pairs the default composer gets right."""
        chosen = studies.get(study)
        check_participant_id(arrival.participant)
        items = review_practice(chosen, arrival.participant, studies.registry.secrets()).items
        offered = studies.composers()
        composer = offered[0] if offered else open_composer()
        with score_queue.turn(), studies.scoring_lock:
            percent = composer_score(chosen.folder, chosen.design, items, composer) or 0
        return ComposerScore(title=composer.title, right=round(len(items) * percent / 100))

    @routes.get("/picture/{token}/{place}")
    def picture(
        token: str, place: Annotated[int, Path(ge=0, le=CHOICES)], study: str = ""
    ) -> Response:
        """Place 0 is the trial's reference, and the others are its candidates."""
        chosen = studies.get(study)
        _, trial = chosen.trial_with(token)
        pictures = [trial.reference, *trial.candidates]
        return study_picture(chosen, pictures[place], cache_control="private, max-age=3600")

    return routes


def _state(studies: Studies, study: Study, participant: str, position: Position) -> JudgeState:
    design = study.design
    standing = position.standing
    stage = _stage(studies, study, participant, position)
    state = JudgeState(
        stage=stage, practice=design.practice, instructions=design.settings.instructions
    )
    if standing.has_withdrawn:
        return state

    if not standing.has_joined:
        state["text"] = design.settings.consent
        if design.practice:
            is_secret = studies.registry.secrets()
            state["pairs"] = len(design.items)
            state["unscored"] = sum(is_secret(item.as_pair()) for item in design.items)
        return state

    planned = design.most_per_participant + design.settings.checks
    begun = position.done + 1 if position.trial else position.done
    state["done"] = position.done
    state["total"] = max(planned, begun)
    if position.trial:
        state["token"] = position.trial.token
        state["sentence"] = position.trial.sentence
        state["ahead"] = position.upcoming_token
    if stage == "finished":
        state["code"] = design.settings.completion_code
        state["return_url"] = design.settings.return_url
        state["closed"] = standing.study_is_closed
        if design.practice:
            state["review"] = _review_view(studies, study, participant)
    return state


def _stage(studies: Studies, study: Study, participant: str, position: Position) -> Stage:
    standing = position.standing
    if standing.has_withdrawn:
        return "withdrawn"
    if not standing.has_joined:
        return "closed" if standing.study_is_closed else "consent"
    if position.trial:
        return "trial"
    if not position.done:
        return "closed" if standing.study_is_closed else "full"
    if not studies.confirm_saved(study, participant):
        return "saving"
    return "finished"


def _review_view(studies: Studies, study: Study, participant: str) -> ReviewView:
    review = review_practice(study, participant, studies.registry.secrets())
    misses = [
        MissView(token=miss.token, sentence=miss.sentence, chosen=miss.chosen, target=miss.target)
        for miss in review.misses
    ]
    return ReviewView(scored=len(review.items), misses=misses, withheld=review.withheld)


class _StorageGuard:
    """Turns a failure of the disk into a 503, and logs its cause for the researcher.

    A participant cannot mend a full disk. On a 503 their page keeps its choice and asks again.
    """

    def __init__(self) -> None:
        self._logged_at: dict[str, float] = {}  # By message, since every page asks again and again.

    async def guard(self) -> AsyncIterator[None]:
        try:
            yield
        except StorageFailure as error:
            self._log_unless_recent(str(error))
            raise Refusal(503, STORE_IS_DOWN) from error

    def _log_unless_recent(self, message: str) -> None:
        now = time.monotonic()
        self._logged_at = {
            earlier: logged_at
            for earlier, logged_at in self._logged_at.items()
            if now - logged_at < _LOG_AGAIN_SECONDS
        }
        if message not in self._logged_at:
            self._logged_at[message] = now
            log.error("Participants are kept waiting. %s", message)
