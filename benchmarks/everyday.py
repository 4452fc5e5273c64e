"""What a newcomer tries, with captions as the truth: `python -m benchmarks.everyday FLICKR`."""

import argparse
import logging
import random
import re
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from cirplant_core import Collection, Dialogue

from .common import PAGE, scratch_home, table
from .flickr import Flickr

_DOG, _DOGS = r"dogs?|pupp(y|ies)", r"dogs|puppies|another dog|other dog|dog and an? [\w ]*dog"
_REFERENCES, _WEAK_PHRASES = 20, 300
_ABSENT = (
    "a submarine in a harbour, my passport, a circuit board, a plate of sushi, a spreadsheet, "
    "an x-ray of a hand, the rings of Saturn, a giraffe, a chess board, a sewing machine, "
    "a jellyfish, a tax form, a lighthouse, a microscope, a bowl of ramen, a volcano erupting, "
    "a typewriter, a panda, a subway map, a wedding ring in a box"
).split(", ")


class Scenario(NamedTuple):
    """References have `start` in three captions. A hit counts if any caption has `counted`."""

    start: str
    sentences: tuple[str, ...]
    counted: str
    label: str


TRIALS = [
    Scenario(r"(a|the) white dog", ("same dog but on the beach",), r"white (\w+ )?dog", "white ↑"),
    Scenario(r"(a|the) black dog", ("same dog but in the snow",), r"black (\w+ )?dog", "black ↑"),
    Scenario("street", ("same place, no people",), "street|road|sidewalk|city", "a street ↑"),
    Scenario("two dogs", ("just one dog",), _DOGS, "several ↓"),
    Scenario(
        _DOG, ("indoors",), r"indoors?|inside|room|floor|couch|bed|carpet|rug|sofa", "indoors ↑"
    ),
    Scenario(_DOG, ("in the snow", "on the beach"), "snowy?", "snow ↓"),
    *(
        Scenario(_DOG, (sentence,), _DOG, "a dog ↓")
        for sentence in ("sin perro", "ohne Hund", "sans chien", "sem cachorro", "没有狗", "犬なし")
    ),
    *(Scenario(_DOG, (each,), _DOG, "a dog ↓") for each in ("withuot the dog", "dog-free", "-dog")),
]


def share(flickr: Flickr, photos: Collection, composer: str, trial: Scenario) -> float:
    def mentions(words: str, name: str) -> int:
        return sum(bool(re.search(rf"\b({words})\b", c, re.I)) for c in flickr.captions[name])

    fitting = [name for name in photos.ids if mentions(trial.start, name) >= 3]
    counted = []
    for reference in random.Random(0).sample(fitting, min(_REFERENCES, len(fitting))):
        talk = Dialogue(photos, reference, composer=composer)
        for sentence in trial.sentences:
            talk.pick((hits := talk.say(sentence, PAGE))[0].id)
        counted += [mentions(trial.counted, hit.id) > 0 for hit in hits]
    return 100 * fmean(counted)


def noticed(photos: Collection, phrases: list[str]) -> float:
    """The percent of phrases that are said to match nothing well."""
    talk, count = Dialogue(photos), 0
    for phrase in phrases:
        talk.say(phrase, reword=True)
        count += any("Nothing here matches" in notice for notice in talk.notices)
    return 100 * count / len(phrases)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds images/ and captions.json")
    parser.add_argument("--composers", nargs="+", default=["blend", "relative", "cirplant"])
    options = parser.parse_args()
    logging.getLogger("cirplant").setLevel(logging.ERROR)
    flickr, photos = Flickr(options.folder), Collection.open(options.folder / "images")
    present = [phrase for name in photos.ids for phrase in flickr.phrases(name)]
    with scratch_home():
        rows = {
            ", then ".join(f'"{each}"' for each in trial.sentences): [
                trial.label,
                *(f"{share(flickr, photos, each, trial):.0f}" for each in options.composers),
            ]
            for trial in TRIALS
        }
        print(table(["said", "% of hits that show", *options.composers], rows))
        wrongly = noticed(photos, random.Random(1).sample(present, _WEAK_PHRASES))
        print(
            f"A notice for {noticed(photos, _ABSENT):.0f}% of absent things, and {wrongly:.1f}% of"
        )
        print("the captions' phrases.")


if __name__ == "__main__":
    main()
