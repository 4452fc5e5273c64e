"""A reference scene that fits a sentence, and a target that the sentence leads to.

Scenes are boxes and a brightness, as the detector reports them, mistakes included.
"""

import math
import random
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from cirplant_core.composers.closer.scene import MOST_REGIONS, REGION_KINDS, Scenes
from cirplant_core.language.labels import KINDS

from .grammar import Piece

_EXACTLY = {"one": 1, "two": 2, "three": 3, "=4": 4, "=5": 6}
_STEPS = {"+1": 1, "+2": 2, "-1": -1, "-2": -2}
_UNSAID_CHANGE = 0.25  # People leave some differences unsaid.
_MISCOUNT = 0.15


@dataclass
class Scene:
    counts: Counter[str]
    subject: str
    size: float  # The logarithm of the subject's side, as a share of the picture's.
    light: float
    x: float


def _labels(clause: list[Piece], *roles: str) -> set[str]:
    return {label for piece in clause if piece.role in roles for label in piece.labels}


def _kind(clause: list[Piece], role: str) -> str | None:
    cues = ("person" if p.cue == "anyone" else p.cue for p in clause if p.role == role)
    return next((cue for cue in cues if cue in KINDS), None)


def _some(rng: random.Random) -> int:
    return rng.choices([1, 2, 3, 4, 6], [52, 24, 10, 5, 9])[0]


def reference_for(clauses: list[list[Piece]], rng: random.Random) -> Scene:
    subject = rng.choices(REGION_KINDS, [50, 28, 10, 12])[0]
    named = [
        kind for clause in clauses if (kind := _kind(clause, "keep") or _kind(clause, "change"))
    ]
    if named and rng.random() < 0.6:
        subject = named[0]
    counts = Counter({kind: _some(rng) for kind in REGION_KINDS if rng.random() < 0.14})
    counts[subject] = _some(rng)
    if subject == "vehicle" and rng.random() < 0.6:
        counts["person"] = counts[subject]
    for clause in clauses:
        for role in ("remove", "replace", "keep"):
            if kind := _kind(clause, role):
                counts[kind] = counts[kind] or _some(rng)
        said, kind = _labels(clause, "change"), _kind(clause, "change") or subject
        if "fewer" in said or ("one" in said and rng.random() < 0.8):
            counts[kind] = max(counts[kind], rng.choice([2, 2, 3, 3, 5]))
    size = min(rng.gauss(-0.85, 0.5), 0)
    return Scene(counts, subject, size, rng.gauss(0.45, 0.13), rng.gauss(0.5, 0.13))


def _recount(scene: Scene, clause: list[Piece], rng: random.Random) -> set[str]:
    """Returns the kinds that the clause speaks of."""
    counts, said, named = scene.counts, _labels(clause, "change"), _kind(clause, "change")
    swapped = scene.subject if "+0" in _labels(clause, "drop") else _kind(clause, "replace")
    if gone := _kind(clause, "remove"):
        every = {"plural", "anyone"} & _labels(clause, "remove") or rng.random() < 0.6
        # "No girl" leaves the boy, where "no people" leaves nobody.
        some_stay = gone == "person" and "anyone" not in _labels(clause, "remove")
        counts[gone] = (
            max(counts[gone] - 1, 0) if not every or (some_stay and rng.random() < 0.4) else 0
        )
    if swapped:
        counts[swapped] = 0
    kind = named or scene.subject
    exact = next((n for label, n in _EXACTLY.items() if label in said), None)
    step = next((n for label, n in _STEPS.items() if label in said), None)
    is_new = named and not counts[named]
    if step or {"more", "fewer"} & said:
        step = step or rng.randint(1, 4) * (1 if "more" in said else -1)
        # "With a dog" may well speak of the dog that is there.
        if {"more", "fewer"} & said or is_new or rng.random() < 0.6:
            counts[kind] = max(counts[kind] + step, 1)
        return {kind}
    if exact or "many" in said:
        counts[kind] = exact or rng.randint(3, 6)
    elif named and "plural" in said:
        counts[kind] = counts[kind] if counts[kind] > 1 else rng.choice([2, 2, 3, 4, 6])
    elif named or "it" in said:
        counts[kind] = 1 if rng.random() < (0.7 if named else 0.4) else max(counts[kind], 1)
    else:
        return {each for each in (gone, swapped) if each}
    if "only" in said or (is_new and kind != "vehicle" and rng.random() < 0.65):
        counts[scene.subject] = counts[kind] if kind == scene.subject else 0
        scene.subject = kind
    return {each for each in (gone, swapped, kind) if each}


def target_for(reference: Scene, clauses: list[list[Piece]], rng: random.Random) -> Scene:
    scene = replace(reference, counts=reference.counts.copy())
    spoken_of = {kind for clause in clauses for kind in _recount(scene, clause, rng)}
    for kind in REGION_KINDS:
        if kind not in spoken_of and rng.random() < _UNSAID_CHANGE:
            is_there = kind == scene.subject or rng.random() < 0.25
            scene.counts[kind] = _some(rng) if is_there else 0
    said = {label for clause in clauses for label in _labels(clause, "change")}
    crowding = math.log((scene.counts.total() + 1) / (reference.counts.total() + 1))
    scene.size += 0.3 * (-0.85 - scene.size) - 0.2 * crowding + rng.gauss(0, 0.33)
    scene.light += 0.5 * (0.45 - scene.light) + rng.gauss(0, 0.1)
    scene.x = rng.gauss(0.5, 0.13)
    for cue in sorted(said):
        match cue:
            case "closer":
                scene.size = max(reference.size + abs(rng.gauss(0.4, 0.25)), rng.gauss(-0.7, 0.3))
            case "farther":
                scene.size = min(reference.size - abs(rng.gauss(0.5, 0.3)), rng.gauss(-0.9, 0.4))
            case "bigger" | "smaller":
                scene.size += 0.12 if cue == "bigger" else -0.2
            case "brighter":
                scene.light = max(reference.light + abs(rng.gauss(0.1, 0.08)), rng.gauss(0.42, 0.1))
            case "darker":
                scene.light = min(reference.light - abs(rng.gauss(0.1, 0.08)), rng.gauss(0.3, 0.1))
            case "snow":
                scene.light = rng.gauss(0.6, 0.12)
            case "left" | "right":
                scene.x = rng.gauss(0.32 if cue == "left" else 0.68, 0.12)
    return scene


def as_detected(scenes: list[Scene], rng: random.Random) -> Scenes:
    boxes = np.zeros((len(scenes), MOST_REGIONS * len(REGION_KINDS), 4))
    for row, scene in zip(boxes, scenes, strict=True):
        found: list[tuple[float, ...]] = []
        for number, kind in enumerate(REGION_KINDS):
            count = scene.counts[kind]
            if rng.random() < (_MISCOUNT if count else _MISCOUNT / 3):
                count = max(count + rng.choice([-1, -1, 1, 1, 2]), 0)
            for place in range(min(count, MOST_REGIONS)):
                leads = kind == scene.subject and not place
                size = scene.size + rng.gauss(0, 0.1) - (0 if leads else abs(rng.gauss(0.2, 0.3)))
                x = scene.x if leads else rng.uniform(0.1, 0.9)
                found.append((number, x, rng.gauss(0.55, 0.12), math.exp(2 * min(size, 0))))
        row[: len(found)] = np.reshape(found, (-1, 4))
    kinds, xs, ys, areas = boxes.transpose(2, 0, 1)
    return Scenes(kinds.astype(int), xs, ys, areas, np.array([scene.light for scene in scenes]))
