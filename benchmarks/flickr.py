"""The Flickr8k photos with their captions, and the dialogues and pairs that go with them.

Everything comes in two halves. Weights are fitted on one, and figures are reported on the other.
"""

import csv
import json
import random
import re
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal

_BREAKS = r"in|on|at|with|by|near|over|under|through|into|of|down|across|along|behind|around|to"
_JOINS = r"and|while|is|are|as|who|that"

Script = dict[str, Any]  # {"start": id, "turns": [{"say": phrase, "wants": id}, ...]}
Row = dict[str, str]  # Of terse.csv or changes.csv.
Half = Literal["fitted", "held out"]
_SLICES = {"fitted": slice(0, None, 2), "held out": slice(1, None, 2)}


def words_in(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]{4,}", " ".join(texts).lower()))


class Flickr:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.captions: dict[str, list[str]] = json.loads((folder / "captions.json").read_text())
        self.words = {name: words_in(texts) for name, texts in self.captions.items()}
        self.naming = cache(self._naming)

    def _naming(self, pattern: str, least: int = 1) -> frozenset[str]:
        """The photos of which at least so many captions have a word that matches."""
        word = re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)
        counts = {n: sum(bool(word.search(c)) for c in own) for n, own in self.captions.items()}
        return frozenset(name for name, count in counts.items() if count >= least)

    def of_half(self, names: Iterable[str], half: Half) -> list[str]:
        return sorted(n for n in names if zlib.crc32(n.encode()) % 2 == (half == "held out"))

    def subsets(self, file: str, half: Half) -> list[list[Row]]:
        """Each subset's rows, in the order of its loop."""
        subsets: dict[frozenset[str], list[Row]] = {}
        with (self.folder / file).open(encoding="utf-8") as lines:
            for row in csv.DictReader(lines):
                members = [row["reference"], row["target"], *row["candidates"].split("|")]
                subsets.setdefault(frozenset(members), []).append(row)
        return list(subsets.values())[_SLICES[half]]

    def approaches(self, half: Half) -> list[Script]:
        return list(json.loads((self.folder / "approaches.json").read_text())[_SLICES[half]])

    def supplied(self) -> dict[str, list[Script]]:
        sets: dict[str, list[Script]] = json.loads((self.folder / "dialogues.json").read_text())
        return sets

    def overlap(self, one: str, other: str) -> float:
        return len(self.words[one] & self.words[other]) / len(self.words[one] | self.words[other])

    def pick(self, hits: list[str], wanted: str) -> str:
        """The simulated person's choice: the first hit whose words overlap most."""
        return max(hits, key=lambda hit: self.overlap(hit, wanted))

    def is_true(self, suggestion: str, name: str) -> bool:
        """Each of its words of three letters or more, or that plus "s", is a word of a caption."""
        written = set(re.findall(r"[a-z]+", " ".join(self.captions[name]).lower()))
        return all({word, f"{word}s"} & written for word in re.findall("[a-z]{3,}", suggestion))

    def phrases(self, name: str) -> list[str]:
        found = []
        for caption in self.captions[name]:
            marked = re.sub(rf"\b({_JOINS})\b|[.,]", "|", caption.lower())
            for piece in re.sub(rf"\b({_BREAKS})\b", r"|\1", marked).split("|"):
                if 2 <= len(piece.split()) <= 4 and words_in([piece]):
                    found.append(" ".join(piece.split()))
        return list(dict.fromkeys(found))

    def fresh(self, count: int, neighbours: Any, seed: int = 0) -> dict[str, list[Script]]:
        """For tuning. No wanted photo of the supplied dialogues is wanted here.

        `neighbours(name)` lists photos that look like that one.
        """
        rng = random.Random(seed)
        scripts = [script for each in self.supplied().values() for script in each]
        taken = {turn["wants"] for script in scripts for turn in script["turns"]}
        free = sorted(set(self.captions) - taken)

        def toward(start: str | None) -> Script:
            while True:
                wanted = rng.choice(free)
                origin = start or rng.choice(neighbours(wanted))
                new = [p for p in self.phrases(wanted) if words_in([p]) - self.words[origin]]
                if len(new) >= 3 and origin != wanted:
                    turns = [{"say": say, "wants": wanted} for say in rng.sample(new, 3)]
                    return {"start": origin, "turns": turns}

        far = [toward(rng.choice(free)) for _ in range(count)]
        detour = [
            {"start": script["start"], "turns": far[n - 1]["turns"][:2] + script["turns"]}
            for n, script in enumerate(far)
        ]
        return {"near": [toward(None) for _ in range(count)], "far": far, "detour": detour}
