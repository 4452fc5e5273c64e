"""An evaluation as one HTML file that needs nothing else: its data, pictures, style and script."""

import base64
import hashlib
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from cirplant_core.evaluation.dialogues import DialogueScores
from cirplant_core.evaluation.findings import Findings
from cirplant_core.evaluation.gallery import Gallery
from cirplant_core.evaluation.ranked_pairs import RankedPair, first_place
from cirplant_core.progress import OnProgress

from .pictures import embedded

_HERE = Path(__file__).parent
_COMMON = _HERE.parent / "ui" / "common"
_STYLES = (_COMMON / "base.css", _HERE / "report.css")
_OWN_SCRIPTS = ("elements", "charts", "scores", "pairs", "report")
_SCRIPTS = (_COMMON / "dom.js", *(_HERE / f"{name}.js" for name in _OWN_SCRIPTS))
_TOP = 5
_CURVE_DEPTH = 50


def page(
    findings: Findings,
    dialogues: DialogueScores | None,
    gallery: Gallery,
    warnings: Sequence[str],
    withheld: Collection[int],
    progress: OnProgress | None = None,
) -> bytes:
    """The pairs whose ids are in `withheld` count in every figure, but are not listed."""
    numbers: dict[str, int] = {}  # A picture is held once, and named by its number.
    pairs = [
        _pair(findings, place, numbers)
        for place, pair in enumerate(findings.dataset.pairs)
        if pair.id not in withheld
    ]
    data = {
        "dataset": str(findings.dataset),
        "composers": [
            {"name": name, "description": run.composer.description, "features": run.features.name}
            for name, run in findings.runs.items()
        ],
        "warnings": warnings,
        "summary": asdict(findings.summary),
        "dialogues": dialogues and asdict(dialogues),
        "curves": [_curves(run.rankings) for run in findings.runs.values()],
        "pairs": pairs,
        "names": list(numbers),
        "pictures": embedded(gallery, list(numbers), progress),
    }
    script = "\n".join(path.read_text("utf-8") for path in _SCRIPTS)
    parts = {
        "style": "\n".join(path.read_text("utf-8") for path in _STYLES),
        "script": script,
        "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" in it, no sentence can end the element that holds it.
        "data": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    template = (_HERE / "report.html").read_text("utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], template).encode()


def _curves(rankings: Sequence[RankedPair]) -> dict[str, list[float]]:
    """Recall in percent at each K from 1, in the gallery and in the subset."""

    def recalls(ranks: Sequence[int | None], depth: int) -> list[float]:
        known, depths = [place for place in ranks if place], range(1, depth + 1)
        return [100 * fmean(place <= k for place in known) for k in depths] if known else []

    in_subset = [first_place(each.subset, each.pair.targets) for each in rankings]
    in_gallery = [each.place for each in rankings]
    return {"gallery": recalls(in_gallery, _CURVE_DEPTH), "subset": recalls(in_subset, _TOP)}


def _pair(findings: Findings, place: int, numbers: dict[str, int]) -> dict[str, Any]:
    def numbered(names: Sequence[str]) -> list[int]:
        return [numbers.setdefault(name, len(numbers)) for name in names]

    pair = findings.dataset.pairs[place]
    rankings = (run.rankings[place] for run in findings.runs.values())
    return {
        "id": pair.id,
        "sentence": pair.sentence,
        "reference": numbered([pair.reference])[0],
        "targets": numbered(pair.targets),
        "labels": findings.labels[place],
        "alone": [own[place]._asdict() for own in findings.alone.values()],
        "people": findings.people.get(pair.id),
        "answers": [
            {
                "gallery": each.place,
                "subset": first_place(each.subset, pair.targets),
                "top": {
                    "gallery": numbered(each.best[:_TOP]),
                    "subset": numbered(each.subset[:_TOP]),
                },
            }
            for each in rankings
        ],
    }
