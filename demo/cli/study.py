"""study create, report, export, close, withdraw and pull."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from cirplant_core import CirplantError, Study
from cirplant_core.composers import open_composer
from cirplant_core.storage.files import database_url, read_text, replacing
from cirplant_core.study import Report
from cirplant_core.study.replication.replicas import Replicas
from cirplant_core.study.replication.replicas import pull as pulled
from cirplant_core.study.results.export import export as exported

from . import options as o
from .output import console, progress_shown, say, table


def create(
    name: o.StudyName,
    dataset: Annotated[str, Option(help=o.DATASET_HELP)] = "sample",
    split: o.Split = None,
    pairs: Annotated[int | None, Option(help="How many pairs.  [default: all]")] = None,
    judges: Annotated[int, Option(help="Judges for each pair.")] = 3,
    per_participant: Annotated[int, Option(help="The most pairs that one person judges.")] = 50,
    checks: Annotated[int, Option(help="Attention checks for each person.")] = 2,
    instructions: Annotated[Path | None, Option(help="A text file of instructions.")] = None,
    consent: Annotated[Path | None, Option(help="A text file to consent to.")] = None,
    completion_code: Annotated[str | None, Option(help="[default: a random one]")] = None,
    return_url: Annotated[str, Option(help="A link offered at the end.")] = "",
    repeat_subsets: Annotated[
        bool, Option("--repeat-subsets", help="Let one person see several pairs of a subset.")
    ] = False,
    hold_minutes: Annotated[float, Option(help="How long an unanswered pair is held.")] = 10,
    seed: Annotated[int, Option(help="Chooses the pairs.")] = 0,
    images: o.Images = None,
) -> None:
    """Make a study, with its own copy of the pairs and images."""
    files = {"instructions": instructions, "consent": consent}
    texts: dict[str, Any] = {key: read_text(path).strip() for key, path in files.items() if path}
    if completion_code:
        texts["completion_code"] = completion_code
    with progress_shown() as progress:
        study = Study.create(
            name,
            dataset=dataset,
            split=split,
            pairs=pairs,
            images=images,
            progress=progress,
            judges=judges,
            per_participant=per_participant,
            checks=checks,
            return_url=return_url,
            one_per_subset=not repeat_subsets,
            hold_minutes=hold_minutes,
            seed=seed,
            **texts,
        )
    design = study.design
    say(f"Created {name}: {len(design.items):,} pairs, {judges} judges each.")
    say(f"It needs at least {design.fewest_participants:,} participants.")
    say(f"Completion code: {design.settings.completion_code}")
    say(f"Next: cirplant study serve {name}")


def _number(value: float | None, form: str = ".1f") -> str:
    return "n/a" if value is None else format(value, form)


def _score(value: float | None, interval: tuple[float, float] | None) -> str:
    return _number(value) + (f" (95%: {interval[0]:.1f} to {interval[1]:.1f})" if interval else "")


def _summary(found: Report) -> str:
    kept = found.recall_subset_at_1_after_exclusions, found.interval_after_exclusions
    figures = {
        "Judgments": f"{found.judgments:,} of {found.pairs * found.judges:,}",
        "Surplus answers": f"{found.surplus:,}",
        "Pairs fully judged": f"{found.coverage[-1]:,} of {found.pairs:,}",
        "Human RecallSubset@1": _score(found.recall_subset_at_1, found.interval),
        "  after exclusions": _score(*kept),
        **{f"  {name}": _number(value) for name, value in found.composers.items()},
        "Majority vote": _number(found.majority_accuracy),
        "Krippendorff's alpha": _number(found.alpha, ".3f"),
        "Choices by position": f"{found.positions}, p = {_number(found.position_p, '.3f')}",
        "Most disputed pairs": ", ".join(str(each.item.id) for each in found.disputed) or "none",
        "Most flagged pairs": ", ".join(str(each.item.id) for each in found.flagged) or "none",
    }
    people = [
        [
            *(each.id, str(each.judgments), _number(each.accuracy), _number(each.median_seconds)),
            *(f"{each.failed_checks}/{each.checks}", each.excluded or ""),
        ]
        for each in found.participants
    ]
    header = ["participant", "judgments", "accuracy", "median s", "failed checks", "excluded"]
    lines = [f"{label:<22} {value}" for label, value in figures.items()]
    return "\n".join([*lines, "", table([header, *people]), found.exclusion_rules])


def report(
    name: o.StudyName,
    composer: o.Composers = None,
    features: o.Features = None,
    max_failed_checks: Annotated[int, Option(min=0, help="Exclude those who fail more.")] = 0,
    min_seconds: Annotated[float, Option(min=0, help="Exclude a median time under this.")] = 1.0,
    as_json: o.AsJson = False,
) -> None:
    """Print the human score, agreement, coverage and each participant's record."""
    study = Study.open(name)
    on = study.design.taught_on
    composers = [open_composer(each, features=features, on=on) for each in composer or []]
    with progress_shown() as progress:
        found = study.report(
            composers=composers,
            max_failed_checks=max_failed_checks,
            min_seconds=min_seconds,
            progress=progress,
        )
    say(json.dumps(asdict(found), indent=2, default=dict) if as_json else _summary(found))


def export(
    name: o.StudyName,
    format: Annotated[
        Literal["csv", "jsonl", "server"] | None,
        Option(help="'server' is the votes for CIRR's test server.  [default: by --out, or csv]"),
    ] = None,
    out: Annotated[Path | None, Option(help="A file.  [default: standard output]")] = None,
) -> None:
    """Write every answer."""
    by_suffix = "jsonl" if out and out.suffix.lower() == ".jsonl" else "csv"
    content = exported(Study.open(name), format or by_suffix)
    if out is None:
        sys.stdout.buffer.write(content)
        return
    with replacing(out) as draft:
        draft.write_bytes(content)
    console.print(f"Wrote {out}")


def _locations(replicas: Replicas) -> str:
    here = "in the database" if database_url() else "on this machine"
    if not replicas.addresses:
        return f"{here}."
    stores = " and ".join(replicas.addresses)
    return f"{here} and in {stores}. A running Space follows at its next copy."


def close(name: o.StudyName, store: o.Store = None) -> None:
    """End a study: no more pairs go out, and no more answers are taken."""
    replicas = Replicas(Study.open(name), store)
    if undone := replicas.close():
        raise CirplantError(undone)
    say(f"Closed {name} {_locations(replicas)}")


def withdraw(
    name: o.StudyName,
    participant: Annotated[str, Argument(help="The participant's id.")],
    store: o.Store = None,
    erase_history: Annotated[
        bool,
        Option("--erase-history", help="Erase the store's history even if it holds other work."),
    ] = False,
) -> None:
    """Delete one participant's data: here, in the study's copy and in the copy's history."""
    replicas = Replicas(Study.open(name), store)
    if undone := replicas.withdraw(participant, erase_any_history=erase_history):
        raise CirplantError(undone)
    say(f"Deleted that participant's data from {name} {_locations(replicas)}")


def pull(name: o.StudyName, store: o.Store = None) -> None:
    """Bring a hosted study's results to this machine."""
    study, unreached = pulled(name, store)
    say(f"{name} now has {study.report().judgments:,} judgments here.")
    if unreached:
        console.print(f"WARNING: {unreached}")
