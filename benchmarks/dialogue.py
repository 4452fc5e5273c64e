"""Replays simulated dialogues on Flickr photos: `python -m benchmarks.dialogue FLICKR_FOLDER`.

Prints the percent found by each of the last three turns, and draws it. Then it prints the percent
found by tapping suggestions after one sentence, beside pressing More.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cirplant_core import Collection, Composer, Dialogue
from cirplant_core.composers import open_composer
from cirplant_core.evaluation.simulated_dialogue import SimulatedDialogue
from cirplant_core.evaluation.simulated_user import Line, Talker, replay

from .common import PAGE, Chaining, Joining, scratch_home, table
from .flickr import Flickr, Script

TURNS = 3
_TAPPED_SETS = ("near", "far")


def found_by_turn(flickr: Flickr, script: Script, start: Callable[[str], Talker]) -> list[bool]:
    """Whether the last wanted photo had been found by each of the last three turns."""
    lines = [Line(turn["say"], turn["wants"]) for turn in script["turns"]]
    goal, pages = lines[-1].wants, replay(start(script["start"]), lines, flickr.pick)
    turns = enumerate(zip(lines, pages, strict=True))
    first = next(
        (n for n, (line, page) in turns if line.wants == goal and goal in page), len(lines)
    )
    return [number >= first for number in range(len(lines))][-TURNS:]


def saying(
    flickr: Flickr,
    sets: dict[str, list[Script]],
    methods: dict[str, Callable[[str], Talker]],
    drawing: Path,
) -> str:
    results = {
        method: {
            name: 100 * np.mean([found_by_turn(flickr, each, start) for each in scripts], axis=0)
            for name, scripts in sets.items()
        }
        for method, start in methods.items()
    }
    plot(results, drawing)
    rows = {method: [*map(_percents, shares.values())] for method, shares in results.items()}
    return table(["found by turn 1 / 2 / 3, %", *sets], rows)


def found_by_step(flickr: Flickr, script: Script, talk: Dialogue, *, taps: bool) -> list[bool]:
    """Whether it had been found after the first sentence, and after each of three steps."""
    first = script["turns"][0]
    hits, found = talk.say(first["say"], PAGE), []
    for step in range(TURNS + 1):
        if any(hit.id == first["wants"] for hit in hits):
            break
        found.append(False)
        if step < TURNS:
            offered = talk.suggestions() if taps else []
            true = (each for each in offered if flickr.is_true(each.text, first["wants"]))
            hits = talk.choose(each, PAGE) if (each := next(true, None)) else talk.more(PAGE)
    return found + [True] * (TURNS + 1 - len(found))


def tapping(
    flickr: Flickr, photos: Collection, sets: dict[str, list[Script]], composers: list[Composer]
) -> str:
    rows: dict[str, list[str]] = {}
    for composer, name in product(composers, _TAPPED_SETS):
        found: dict[str, list[list[bool]]] = {"pressing More": [], "suggestions": []}
        # Side by side, while the sentence is cached.
        for script, (way, own) in product(sets[name], found.items()):
            talk = Dialogue(photos, script["start"], composer=composer)
            own.append(found_by_step(flickr, script, talk, taps=way == "suggestions"))
        for way, own in found.items():
            rows.setdefault(f"{composer.name}, {way}", []).append(_percents(100 * np.mean(own, 0)))
    return table(["found by the sentence / step 1 / 2 / 3, %", *_TAPPED_SETS], rows)


def _percents(shares: np.ndarray) -> str:
    return " / ".join(f"{share:.1f}" for share in shares)


def plot(results: dict[str, dict[str, np.ndarray]], path: Path) -> None:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    sets = list(next(iter(results.values())))
    for axes, name in zip(figure.subplots(1, len(sets), sharey=True), sets, strict=True):
        for method, shares in results.items():
            axes.plot(range(1, TURNS + 1), shares[name], marker="o", label=method)
        axes.set(title=name, xlabel="turn", xticks=range(1, TURNS + 1), ylim=(0, 100))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("found, %")
    figure.axes[0].legend(frameon=False, fontsize="small")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds images/, captions.json, dialogues.json")
    parser.add_argument("--fresh", type=int, help="cut this many new dialogues a set, for tuning")
    parser.add_argument("--plot", type=Path, default=Path("dialogue.png"))
    parser.add_argument("--composers", nargs="+", default=["blend", "relative"])
    parser.add_argument("--no-baselines", action="store_true")
    parser.add_argument("--only", choices=["sentences", "suggestions"])
    options = parser.parse_args()
    flickr, photos = Flickr(options.folder), Collection.open(options.folder / "images")

    def neighbours(name: str) -> list[str]:
        hits = photos.index.search(photos.index.vectors([name])[0], 20, without=[name])
        return [hit.id for hit in hits]

    sets = flickr.fresh(options.fresh, neighbours) if options.fresh else flickr.supplied()
    composers = {name: open_composer(name, on=photos.location) for name in options.composers}
    methods: dict[str, Callable[[str], Talker]] = {
        "last image + last sentence": partial(Chaining, photos),
        "all sentences joined": partial(Joining, photos),
    }
    methods = {} if options.no_baselines else methods
    for name, composer in composers.items():
        methods[name] = partial(SimulatedDialogue, composer.features_of(photos), composer)
    if options.only != "suggestions":
        print(saying(flickr, sets, methods, options.plot), end="\n\n", flush=True)
    if options.only != "sentences":
        photos.encoder.encode_texts(["Loaded while its cache is at hand."])
        with scratch_home():
            print(tapping(flickr, photos, sets, list(composers.values())))


if __name__ == "__main__":
    main()
