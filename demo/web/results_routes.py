"""A study's results, which need the researcher's secret."""

from dataclasses import asdict
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import APIRouter, Depends, Header, Response
from pydantic import BaseModel

from cirplant_core import CirplantError
from cirplant_core.composers import Composer
from cirplant_core.progress import Progress
from cirplant_core.study.replication.replicas import Replicas
from cirplant_core.study.results.export import FORMATS, export
from cirplant_core.study.results.report import ExclusionRules

from .collection_routes import download
from .gate import same
from .limits import Refusal
from .studies import Studies, picture_of


class Withdrawal(BaseModel):
    participant: str


def _exclusions(max_failed_checks: str, min_seconds: str) -> ExclusionRules:
    try:
        return ExclusionRules.checked(max_failed_checks, min_seconds)
    except CirplantError as error:
        raise Refusal(422, str(error)) from error


def _composer_numbered(number: str, offered: list[Composer]) -> Composer:
    by_number = {str(place): composer for place, composer in enumerate(offered)}
    if number not in by_number:
        raise Refusal(422, "That composer is not on offer here. Choose one from the list.")
    return by_number[number]


def results_routes(studies: Studies) -> APIRouter:
    def researcher(secret: Annotated[str, Header(alias="x-secret")] = "") -> None:
        # Percent-encoded by the page, since a header cannot hold every character.
        if not same(unquote(secret), studies.secret):
            raise Refusal(403, "That is not the researcher's secret.")

    routes = APIRouter(prefix="/api/results", dependencies=[Depends(researcher)])
    under_way: dict[str, Progress] = {}  # By study, while a composer is scored on it.

    @routes.get("")
    def report(
        study: str = "", composer: str = "", max_failed_checks: str = "0", min_seconds: str = "1"
    ) -> Any:
        """The numbers arrive as text, so that a bad one is refused in our words."""
        chosen, offered = studies.get(study), studies.composers()
        rules = _exclusions(max_failed_checks, min_seconds)._asdict()
        beside = [_composer_numbered(composer, offered)] if composer else []
        if beside:
            with studies.scoring:
                try:
                    found = chosen.report(
                        composers=beside,
                        progress=lambda now: under_way.update({chosen.name: now}),
                        **rules,
                    )
                finally:
                    under_way.pop(chosen.name, None)
        else:
            found = chosen.report(**rules)
        mirror = studies.mirror_of(chosen)
        warnings = [studies.why_paused(chosen), mirror.warning if mirror else None]
        return asdict(found) | {
            "name": chosen.name,
            "closed": chosen.closed,
            "practice": chosen.design.practice,
            "studies": studies.offered(),
            "offered_composers": [each.title for each in offered],
            "composers": {each.title: found.composers[each.name] for each in beside},
            "warning": " ".join(filter(None, warnings)) or None,
            "copied": mirror and mirror.copied,
        }

    @routes.get("/progress")
    def progress(study: str = "") -> Any:
        now = under_way.get(studies.get(study).name)
        return {"progress": now and now._asdict()}

    @routes.get("/picture")
    def picture(id: str, study: str = "") -> Response:
        return picture_of(studies.get(study), id, "no-store")

    @routes.get("/export")
    def exported(format: str, study: str = "") -> Response:
        chosen = studies.get(study)
        return download(export(chosen, format), f"{chosen.name}.{FORMATS[format]}")

    @routes.post("/withdraw")
    def withdraw(who: Withdrawal, study: str = "") -> Any:
        chosen = studies.get(study)
        warning = Replicas(chosen, running=studies.mirror_of(chosen)).withdraw(who.participant)
        return {"warning": warning} if warning else {}

    @routes.post("/close")
    def close(study: str = "") -> Any:
        chosen = studies.get(study)
        warning = Replicas(chosen, running=studies.mirror_of(chosen)).close()
        return {"warning": warning} if warning else {}

    return routes
