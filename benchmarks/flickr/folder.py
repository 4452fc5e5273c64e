"""Reads the folder that `python -m benchmarks.flickr` builds.

Its data comes in two halves. Weights are fitted on one, and figures are reported on the other.
"""

import csv
import json
import random
import re
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

T = TypeVar("T")
Half = Literal["fitted", "held out"]

_PREPOSITIONS = (
    "in|on|at|with|by|near|over|under|through|into|of|down|across|along|behind|around|to"
)
_CONNECTIVES = "and|while|is|are|as|who|that"


class HuntTurn(NamedTuple):
    say: str
    wants: str  # The photo from whose captions the phrase was cut.


class Hunt(NamedTuple):
    """A search for one photo, by phrases from its captions."""

    start: str
    turns: list[HuntTurn]

    @property
    def goal(self) -> str:
        return self.turns[-1].wants


class ApproachTurn(NamedTuple):
    reference: str
    say: str  # How the goal differs from the reference.


class Approach(NamedTuple):
    """A search for one photo, from references that are ever nearer to it."""

    goal: str
    turns: list[ApproachTurn]


class Pair(NamedTuple):
    """A row of terse.csv or changes.csv."""

    reference: str
    sentence: str
    target: str
    candidates: list[str]  # The other four photos of its subset.

    @property
    def members(self) -> list[str]:
        return [self.reference, self.target, *self.candidates]


def _long_words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]{4,}", text.lower()))


def _every_other(items: list[T], half: Half) -> list[T]:
    return items[0::2] if half == "fitted" else items[1::2]


def photos_in_half(names: Iterable[str], half: Half) -> list[str]:
    """Those of the named photos that belong to the half, sorted."""
    parity = 0 if half == "fitted" else 1
    return sorted(name for name in names if zlib.crc32(name.encode()) % 2 == parity)


class Flickr:
    """The captions, hunts and pairs in a folder. Photos go by their file names."""

    def __init__(self, folder: Path) -> None:
        if not (folder / "captions.json").is_file():
            raise SystemExit(
                f"{folder} has no captions.json. "
                f"Build the folder with `python -m benchmarks.flickr FLICKR8K {folder}`."
            )
        self.folder = folder
        self.images = folder / "images"
        self.captions: dict[str, list[str]] = json.loads((folder / "captions.json").read_bytes())
        self._words = {name: _long_words(" ".join(own)) for name, own in self.captions.items()}
        # Tasks ask about the same few patterns thousands of times, and each reads every caption.
        self._showing: dict[tuple[str, int], frozenset[str]] = {}

    def showing(self, pattern: str, captions: int = 1) -> frozenset[str]:
        """The photos of which at least so many captions have a word that matches the pattern."""
        if (pattern, captions) not in self._showing:
            word = re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)
            photos = set()
            for name, own in self.captions.items():
                matching = [caption for caption in own if word.search(caption)]
                if len(matching) >= captions:
                    photos.add(name)
            self._showing[pattern, captions] = frozenset(photos)
        return self._showing[pattern, captions]

    def overlap(self, one: str, other: str) -> float:
        """The share of two photos' caption words that they have in common (Jaccard)."""
        shared = self._words[one] & self._words[other]
        return len(shared) / len(self._words[one] | self._words[other])

    def nearest(self, hits: list[str], wanted: str) -> str:
        """A simulated person's pick: the first hit whose words overlap most with the wanted."""
        return max(hits, key=lambda hit: self.overlap(hit, wanted))

    def is_true(self, suggestion: str, name: str) -> bool:
        """Whether the photo's captions have each word of three letters or more, or its plural."""
        written = set(re.findall(r"[a-z]+", " ".join(self.captions[name]).lower()))
        suggested = re.findall(r"[a-z]{3,}", suggestion)
        return all(word in written or f"{word}s" in written for word in suggested)

    def subsets(self, file: str, half: Half) -> list[list[Pair]]:
        """The pairs of each subset in terse.csv or changes.csv, in the order of its loop."""
        by_members: dict[frozenset[str], list[Pair]] = {}
        with (self.folder / file).open(encoding="utf-8") as lines:
            for row in csv.DictReader(lines):
                candidates = row["candidates"].split("|")
                pair = Pair(row["reference"], row["sentence"], row["target"], candidates)
                by_members.setdefault(frozenset(pair.members), []).append(pair)
        return _every_other(list(by_members.values()), half)

    def approaches(self, half: Half) -> list[Approach]:
        approaches = []
        for entry in json.loads((self.folder / "approaches.json").read_bytes()):
            turns = [ApproachTurn(**turn) for turn in entry["turns"]]
            approaches.append(Approach(entry["goal"], turns))
        return _every_other(approaches, half)

    def held_out_hunts(self) -> dict[str, list[Hunt]]:
        """The hunts in dialogues.json, by their kind: near, far or detour."""
        hunts: dict[str, list[Hunt]] = {}
        for kind, entries in json.loads((self.folder / "dialogues.json").read_bytes()).items():
            hunts[kind] = []
            for entry in entries:
                turns = [HuntTurn(**turn) for turn in entry["turns"]]
                hunts[kind].append(Hunt(entry["start"], turns))
        return hunts

    def hunts_to_fit_on(
        self, count: int, look_alikes: Callable[[str], list[str]]
    ) -> dict[str, list[Hunt]]:
        """So many new hunts of each kind, for photos that no held-out hunt wants.

        `look_alikes(name)` lists the photos from which a near hunt for that one may start.
        """
        rng = random.Random(0)
        held_out: set[str] = set()
        for hunts in self.held_out_hunts().values():
            held_out.update(turn.wants for hunt in hunts for turn in hunt.turns)
        free = sorted(self.captions.keys() - held_out)

        def draw_hunt(given_start: str | None) -> Hunt:
            while True:
                goal = rng.choice(free)
                start = given_start or rng.choice(look_alikes(goal))
                known = self._words[start]
                phrases = [each for each in self.phrases(goal) if _long_words(each) - known]
                if len(phrases) >= 3 and start != goal:
                    return Hunt(start, [HuntTurn(each, goal) for each in rng.sample(phrases, 3)])

        far = [draw_hunt(rng.choice(free)) for _ in range(count)]
        near = [draw_hunt(None) for _ in range(count)]
        detour = []
        for number, hunt in enumerate(far):
            decoy = far[number - 1]
            detour.append(Hunt(hunt.start, decoy.turns[:2] + hunt.turns))
        return {"near": near, "far": far, "detour": detour}

    def phrases(self, name: str) -> list[str]:
        """The pieces of a photo's captions that have two to four words, each once."""
        phrases = []
        for caption in self.captions[name]:
            marked = re.sub(rf"\b({_CONNECTIVES})\b|[.,]", "|", caption.lower())
            marked = re.sub(rf"\b({_PREPOSITIONS})\b", r"|\1", marked)
            for piece in marked.split("|"):
                words = piece.split()
                if 2 <= len(words) <= 4 and _long_words(piece):
                    phrases.append(" ".join(words))
        return list(dict.fromkeys(phrases))
