"""An evaluation as one HTML file that needs nothing else: its data, pictures, style and script."""

import base64
import hashlib
import io
import json
import math
import re
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TypedDict

from cirplant_core import CirplantError, images
from cirplant_core.evaluation import Details, Findings, Gallery, Miss, Misses, RankedPair
from cirplant_core.progress import Meter, OnProgress

_HERE = Path(__file__).parent
_COMMON = _HERE.parent / "ui" / "common"
_STYLES = (_COMMON / "base.css", _HERE / "report.css")
# They are joined into one module, in this order.
_SCRIPTS = (
    _COMMON / "dom.js",
    _HERE / "elements.js",
    _HERE / "scores.js",
    _HERE / "misses.js",
    _HERE / "pairs.js",
    _HERE / "report.js",
)
_TOP = 5
_CURVE_DEPTH = 50
_TOTAL_PIXELS = 60_000_000  # Of all the pictures together, which makes about 15 MB.
_SMALLEST_SIDE = 96
_LARGEST_SIDE = 256
_PICTURE_THREADS = 4


class _Miss(TypedDict):
    target: int
    winner: int
    terms: list[tuple[str, float, float]]  # A name, and its log-odds for each of the two.


class _Misses(TypedDict):
    reading: Sequence[tuple[str, str, str]] | None  # Each part's role, text and meaning.
    gallery: _Miss | None
    subset: _Miss | None


class _Answer(TypedDict):
    """One composer's answer to a pair."""

    gallery: int | None  # The target's rank there.
    subset: int | None
    top: dict[str, list[int]]  # The best pictures in the "gallery" and in the "subset".
    misses: _Misses | None


class _Pair(TypedDict):
    """A pair as the page's script reads it. Pictures are named by their numbers."""

    id: int
    sentence: str
    reference: int
    targets: list[int]
    labels: Mapping[str, Sequence[str]]
    alone: list[dict[str, int | None]]  # The target's two ranks by each input alone.
    people: float | None  # The share of its judges who were right.
    answers: list[_Answer]


class _PictureNumbers:
    """Numbers pictures as they are met, so that the page holds each only once."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def of(self, name: str) -> int:
        return self._numbers.setdefault(name, len(self._numbers))

    def of_all(self, names: Sequence[str]) -> list[int]:
        return [self.of(name) for name in names]

    @property
    def names(self) -> list[str]:
        return list(self._numbers)


def page(
    details: Details,
    warnings: Sequence[str],
    withheld: Collection[int],
    progress: OnProgress | None = None,
) -> bytes:
    """The HTML. The pairs whose ids are in `withheld` count in every figure, but are not listed."""
    findings = details.findings
    numbers = _PictureNumbers()
    pairs = [
        _pair(findings, place, numbers)
        for place, pair in enumerate(findings.dataset.pairs)
        if pair.id not in withheld
    ]
    composers = [
        {
            "name": name,
            "description": run.composer.description,
            "features": run.features.name,
            "without": run.without,
        }
        for name, run in findings.runs.items()
    ]
    data = {
        "dataset": str(findings.dataset),
        "composers": composers,
        "warnings": warnings,
        "summary": asdict(findings.summary),
        "dialogues": asdict(details.dialogues) if details.dialogues else None,
        "curves": [_recall_curves(run.rankings) for run in findings.runs.values()],
        "pairs": pairs,
        "names": numbers.names,
        "pictures": _data_urls(details.gallery, numbers.names, progress),
    }
    return _fill_template(json.dumps(data, separators=(",", ":"))).encode()


def _fill_template(data_json: str) -> str:
    script = "\n".join(path.read_text("utf-8") for path in _SCRIPTS)
    script_hash = hashlib.sha256(script.encode()).digest()
    slots = {
        "style": "\n".join(path.read_text("utf-8") for path in _STYLES),
        "script": script,
        "digest": base64.b64encode(script_hash).decode(),  # The page may run this script alone.
        # With no "<" in it, no sentence can end the element that holds it.
        "data": data_json.replace("<", "\\u003c"),
    }
    template = (_HERE / "report.html").read_text("utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: slots[slot[1]], template)


def _pair(findings: Findings, place: int, numbers: _PictureNumbers) -> _Pair:
    pair = findings.dataset.pairs[place]
    return _Pair(
        id=pair.id,
        sentence=pair.sentence,
        reference=numbers.of(pair.reference),
        targets=numbers.of_all(pair.targets),
        labels=findings.labels[place],
        alone=[ranks[place]._asdict() for ranks in findings.alone.values()],
        people=findings.people.get(pair.id),
        answers=[_answer(run.rankings[place], numbers) for run in findings.runs.values()],
    )


def _answer(ranking: RankedPair, numbers: _PictureNumbers) -> _Answer:
    top = {
        "gallery": numbers.of_all(ranking.best[:_TOP]),
        "subset": numbers.of_all(ranking.subset[:_TOP]),
    }
    misses = _misses(ranking.misses, numbers) if ranking.misses else None
    return _Answer(gallery=ranking.place, subset=ranking.subset_place, top=top, misses=misses)


def _misses(misses: Misses, numbers: _PictureNumbers) -> _Misses:
    return _Misses(
        reading=misses.reading,
        gallery=_miss(misses.gallery, numbers) if misses.gallery else None,
        subset=_miss(misses.subset, numbers) if misses.subset else None,
    )


def _miss(miss: Miss, numbers: _PictureNumbers) -> _Miss:
    terms = [(each.term, round(each.target, 2), round(each.winner, 2)) for each in miss.terms]
    return _Miss(target=numbers.of(miss.target), winner=numbers.of(miss.winner), terms=terms)


def _recall_curves(rankings: Sequence[RankedPair]) -> dict[str, list[float]]:
    return {
        "gallery": _recall_curve([ranking.place for ranking in rankings], _CURVE_DEPTH),
        "subset": _recall_curve([ranking.subset_place for ranking in rankings], _TOP),
    }


def _recall_curve(places: Sequence[int | None], depth: int) -> list[float]:
    """Recall in percent at each K from 1 to `depth`. Empty if no target's place is known."""
    known = [place for place in places if place]
    if not known:
        return []
    return [100 * fmean(place <= k for place in known) for k in range(1, depth + 1)]


def _data_urls(
    gallery: Gallery, names: Sequence[str], progress: OnProgress | None
) -> list[str | None]:
    """A small copy of each picture. The more there are, the smaller."""
    fair_side = round(math.sqrt(_TOTAL_PIXELS / max(len(names), 1)))
    side = min(max(fair_side, _SMALLEST_SIDE), _LARGEST_SIDE)
    urls = []
    meter = Meter("Adding pictures to the report", len(names), progress)
    with ThreadPoolExecutor(_PICTURE_THREADS) as pool:
        for url in pool.map(partial(_data_url, gallery, side), names):
            urls.append(url)
            meter.advance()
    return urls


def _data_url(gallery: Gallery, side: int, name: str) -> str | None:
    """None if the picture cannot be read, as when only its features are at hand."""
    try:
        if gallery.collection is None:
            picture = images.load(gallery.path(name), side)
        else:
            picture = images.decode(gallery.collection.thumbnail(name), side)
    except CirplantError:
        return None
    picture.thumbnail((side, side))
    webp = io.BytesIO()
    picture.save(webp, "WEBP", quality=60, method=2, exif=b"", xmp=b"")
    return "data:image/webp;base64," + base64.b64encode(webp.getvalue()).decode()
