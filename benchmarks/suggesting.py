"""What suggestions add to a turn among 100,000 photos.

`python -m benchmarks.suggesting FLICKR_FOLDER WORK_FOLDER`, with the speed benchmark's folders.
"""

import argparse
import os
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from unittest import mock

from cirplant_core import Collection, Dialogue
from cirplant_core.dialogue import turn
from cirplant_core.dialogue.actions import Contenders

from . import synthetic
from .figures import Figures, against, processor, report, timed
from .speed import Bench

_DIALOGUES = 40
_TURNS = ("the first turn", "the second turn")


def _plain_turn(talk: Dialogue, sentence: str) -> float:
    """Without even what a turn keeps for the suggestions' sake."""
    with mock.patch.object(turn.CurrentTurn, "_contenders", lambda *_: Contenders()):
        return timed(talk.say, sentence)[0]


def _suggesting_turn(talk: Dialogue, sentence: str) -> float:
    return timed(talk.say, sentence)[0] + timed(talk.suggestions)[0]


def costs(photos: Collection, composer: str, sentences: Iterator[str]) -> dict[str, Figures]:
    """The two kinds of turn alternate, each with a sentence not seen before."""
    times: dict[tuple[str, bool], list[float]] = defaultdict(list)
    taps = []
    for number, start in enumerate(random.Random(0).sample(photos.index.names, 2 * _DIALOGUES)):
        talk, suggests = Dialogue(photos, start, composer=composer), number % 2 == 0
        for name in _TURNS:
            seconds = (_suggesting_turn if suggests else _plain_turn)(talk, next(sentences))
            times[name, suggests].append(seconds)
            if name == _TURNS[0]:
                talk.pick(talk.results(1).pictures[0].id or "")
        if suggests and (offered := talk.suggestions()):
            taps.append(timed(talk.choose, offered[-1])[0] + timed(talk.suggestions)[0])
    plain = {name: median(times[name, False]) for name in _TURNS}
    turns = {name: against(median(times[name, True]), plain[name], "without") for name in _TURNS}
    return turns | {"a tap": against(median(taps), plain[_TURNS[-1]], "a second turn without")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flickr", type=Path, help="holds images/ and captions.json")
    parser.add_argument("work", type=Path)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--composers", nargs="+", default=["relative", "blend"])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    os.environ["CIRPLANT_HOME"] = str(options.work / "home")
    bench = Bench(options.flickr, options.work)
    synthetic.large_collection(bench.real, options.size, folder := options.work / str(options.size))
    photos = Collection.open(folder)
    print(processor())
    for composer in options.composers:
        runs = [costs(photos, composer, bench.sentences) for _ in range(options.runs)]
        for name in runs[0]:
            report(f"{composer}, {name}", [run[name] for run in runs])


if __name__ == "__main__":
    main()
