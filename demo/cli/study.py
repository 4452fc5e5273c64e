"""The commands `study create`, `report`, `export`, `close`, `withdraw` and `pull`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from cirplant_core import CirplantError, Study
from cirplant_core.composers import open_composer
from cirplant_core.storage import database_url, read_text
from cirplant_core.study import EXPORT_FORMATS, Replicas, Report, export_answers, pull_study

from . import options
from .output import say, show_progress, table, warn, write_file


def create(
    name: options.StudyName,
    dataset: Annotated[str, Option(help=options.DATASET_HELP)] = "sample",
    split: options.Split = None,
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
    images: options.Images = None,
) -> None:
    """Make a study, with its own copy of the pairs and images."""
    texts: dict[str, Any] = {}  # Those that are not given keep the study's defaults.
    if instructions:
        texts["instructions"] = read_text(instructions).strip()
    if consent:
        texts["consent"] = read_text(consent).strip()
    if completion_code:
        texts["completion_code"] = completion_code
    with show_progress() as progress:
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


def report(
    name: options.StudyName,
    composer: options.Composers = None,
    features: options.Features = None,
    max_failed_checks: Annotated[int, Option(min=0, help="Exclude those who fail more.")] = 0,
    min_seconds: Annotated[float, Option(min=0, help="Exclude a median time under this.")] = 1.0,
    as_json: options.AsJson = False,
) -> None:
    """Print the human score, agreement, coverage and each participant's record."""
    study = Study.open(name)
    location = study.design.taught_on
    composers = [open_composer(each, features=features, on=location) for each in composer or []]
    with show_progress() as progress:
        results = study.report(
            composers=composers,
            max_failed_checks=max_failed_checks,
            min_seconds=min_seconds,
            progress=progress,
        )
    if as_json:
        say(json.dumps(asdict(results), indent=2, default=dict))
    else:
        say(f"{_figures(results)}\n\n{_participants_table(results)}\n{results.exclusion_rules}")


def _figures(results: Report) -> str:
    disputed = ", ".join(str(pair.item.id) for pair in results.disputed)
    flagged = ", ".join(str(pair.item.id) for pair in results.flagged)
    figures = {
        "Judgments": f"{results.judgments:,} of {results.pairs * results.judges:,}",
        "Surplus answers": f"{results.surplus:,}",
        "Pairs fully judged": f"{results.coverage[-1]:,} of {results.pairs:,}",
        "Human RecallSubset@1": _score(results.recall_subset_at_1, results.interval),
        "  after exclusions": _score(
            results.recall_subset_at_1_after_exclusions, results.interval_after_exclusions
        ),
        **{f"  {composer}": _number(score) for composer, score in results.composers.items()},
        "Majority vote": _number(results.majority_accuracy),
        "Krippendorff's alpha": _number(results.alpha, digits=3),
        "Choices by position": f"{results.positions}, p = {_number(results.position_p, digits=3)}",
        "Most disputed pairs": disputed or "none",
        "Most flagged pairs": flagged or "none",
    }
    return "\n".join(f"{label:<22} {value}" for label, value in figures.items())


def _participants_table(results: Report) -> str:
    rows = [["participant", "judgments", "accuracy", "median s", "failed checks", "excluded"]]
    for person in results.participants:
        row = [
            person.id,
            str(person.judgments),
            _number(person.accuracy),
            _number(person.median_seconds),
            f"{person.failed_checks}/{person.checks}",
            person.excluded or "",
        ]
        rows.append(row)
    return table(rows)


def _number(value: float | None, digits: int = 1) -> str:
    return "n/a" if value is None else f"{value:.{digits}f}"


def _score(value: float | None, interval: tuple[float, float] | None) -> str:
    if not interval:
        return _number(value)
    low, high = interval
    return f"{_number(value)} (95%: {low:.1f} to {high:.1f})"


def export(
    name: options.StudyName,
    format: Annotated[
        Literal["csv", "jsonl", "server"] | None,
        Option(help="'server' is the votes for CIRR's test server.  [default: by --out, or csv]"),
    ] = None,
    out: Annotated[Path | None, Option(help="A file.  [default: standard output]")] = None,
) -> None:
    """Write every answer."""
    content = export_answers(Study.open(name), format or _format_for(out))
    if out:
        write_file(out, content)
    else:
        sys.stdout.buffer.write(content)


def _format_for(out: Path | None) -> str:
    """The format whose files end as this one does. CSV for any other, and for standard output."""
    for format, suffix in EXPORT_FORMATS.items():
        if out and out.suffix.lower() == f".{suffix}":
            return format
    return "csv"


def close(name: options.StudyName, store: options.Store = None) -> None:
    """End a study: no more pairs go out, and no more answers are taken."""
    replicas = Replicas(Study.open(name), store)
    problem = replicas.close()
    if problem:
        raise CirplantError(problem)
    say(f"Closed {name} {_where_kept(replicas)}")


def withdraw(
    name: options.StudyName,
    participant: Annotated[str, Argument(help="The participant's id.")],
    store: options.Store = None,
    erase_history: Annotated[
        bool,
        Option("--erase-history", help="Erase the store's history even if it holds other work."),
    ] = False,
) -> None:
    """Delete one participant's data: here, in the study's copy and in the copy's history."""
    replicas = Replicas(Study.open(name), store)
    problem = replicas.withdraw(participant, erase_any_history=erase_history)
    if problem:
        raise CirplantError(problem)
    say(f"Deleted that participant's data from {name} {_where_kept(replicas)}")


def _where_kept(replicas: Replicas) -> str:
    """The end of a sentence, which names every place that has a copy of the study."""
    here = "in the database" if database_url() else "on this machine"
    if not replicas.addresses:
        return f"{here}."
    stores = " and ".join(replicas.addresses)
    return f"{here} and in {stores}. A running Space follows at its next copy."


def pull(name: options.StudyName, store: options.Store = None) -> None:
    """Bring a hosted study's results to this machine."""
    pulled = pull_study(name, store)
    say(f"{name} now has {pulled.study.report().judgments:,} judgments here.")
    if pulled.warning:
        warn(pulled.warning)
