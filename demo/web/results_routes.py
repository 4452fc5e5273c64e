"""The Results page's routes, which need the researcher's secret."""

from dataclasses import asdict
from typing import Annotated, NotRequired, TypedDict, cast
from urllib.parse import unquote

from fastapi import Depends, Header, Response
from pydantic import BaseModel

from cirplant_core import CirplantError, Composer, Study
from cirplant_core.progress import Progress
from cirplant_core.study import EXPORT_FORMATS, ExclusionRules, Replicas, Report, export_answers

from .gate import is_same_secret
from .limits import Refusal
from .routing import ProgressView, Routes, download, progress_view
from .studies import Studies, study_picture


class Withdrawal(BaseModel):
    participant: str


class ResultsView(TypedDict):
    """What the Results page needs besides the fields of `Report`, which are sent with these."""

    name: str
    closed: bool
    practice: bool
    studies: list[str]  # All that are on offer.
    offered_composers: list[str]  # Their titles. The page asks for one by its place in this list.
    composers: dict[str, float | None]  # The score of the one that was asked for, by its title.
    warning: str | None  # Why the study is paused, or what is wrong with its store.
    copied: float | None  # When the answers were last copied to the store.


class ScoringProgress(TypedDict):
    progress: ProgressView | None  # None unless a composer is being scored on the study.


class Outcome(TypedDict):
    warning: NotRequired[str]  # What could not be done in the study's stores.


def results_routes(studies: Studies) -> Routes:
    def check_secret(secret: Annotated[str, Header(alias="x-secret")] = "") -> None:
        # Percent-encoded by the page, since a header cannot hold every character.
        if not is_same_secret(unquote(secret), studies.secret):
            raise Refusal(403, "That is not the researcher's secret.")

    routes = Routes(prefix="/api/results", dependencies=[Depends(check_secret)])
    progress_by_study: dict[str, Progress] = {}

    def report_with_composer(study: Study, composer: Composer, rules: ExclusionRules) -> Report:
        def note_progress(progress: Progress) -> None:
            progress_by_study[study.name] = progress

        with studies.scoring_lock:
            try:
                return study.report(composers=[composer], progress=note_progress, **rules._asdict())
            finally:
                progress_by_study.pop(study.name, None)

    def replicas_of(name: str) -> Replicas:
        study = studies.get(name)
        return Replicas(study, running=studies.mirror_of(study))

    @routes.get("")
    def results(
        study: str = "", composer: str = "", max_failed_checks: str = "0", min_seconds: str = "1"
    ) -> ResultsView:
        """The numbers arrive as text, so that a bad one is refused in our words."""
        chosen = studies.get(study)
        offered = studies.composers()
        rules = _exclusion_rules(max_failed_checks, min_seconds)
        if composer:
            scored = _composer_at(composer, offered)
            report = report_with_composer(chosen, scored, rules)
            scores = {scored.title: report.composers[scored.name]}
        else:
            report = chosen.report(**rules._asdict())
            scores = {}
        mirror = studies.mirror_of(chosen)
        warnings = [studies.why_paused(chosen), mirror.warning if mirror else None]
        view = ResultsView(
            name=chosen.name,
            closed=chosen.closed,
            practice=chosen.design.practice,
            studies=studies.offered(),
            offered_composers=[each.title for each in offered],
            composers=scores,
            warning=" ".join(warning for warning in warnings if warning) or None,
            copied=mirror.copied if mirror else None,
        )
        return cast(ResultsView, {**asdict(report), **view})

    @routes.get("/progress")
    def scoring_progress(study: str = "") -> ScoringProgress:
        progress = progress_by_study.get(studies.get(study).name)
        return ScoringProgress(progress=progress_view(progress))

    @routes.get("/picture")
    def picture(id: str, study: str = "") -> Response:
        return study_picture(studies.get(study), id, cache_control="no-store")

    @routes.get("/export")
    def export(format: str, study: str = "") -> Response:
        chosen = studies.get(study)
        content = export_answers(chosen, format)
        return download(content, f"{chosen.name}.{EXPORT_FORMATS[format]}")

    @routes.post("/withdraw")
    def withdraw(withdrawal: Withdrawal, study: str = "") -> Outcome:
        return _outcome(replicas_of(study).withdraw(withdrawal.participant))

    @routes.post("/close")
    def close(study: str = "") -> Outcome:
        return _outcome(replicas_of(study).close())

    return routes


def _outcome(warning: str | None) -> Outcome:
    return Outcome(warning=warning) if warning else Outcome()


def _exclusion_rules(max_failed_checks: str, min_seconds: str) -> ExclusionRules:
    try:
        return ExclusionRules.checked(max_failed_checks, min_seconds)
    except CirplantError as error:
        raise Refusal(422, str(error)) from error


def _composer_at(place: str, offered: list[Composer]) -> Composer:
    for number, composer in enumerate(offered):
        if str(number) == place:
            return composer
    raise Refusal(422, "That composer is not on offer here. Choose one from the list.")
