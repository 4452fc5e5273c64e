"""The product and a baseline in turn: `python -m benchmarks.speed FLICKR_FOLDER WORK_FOLDER`.

WORK_FOLDER keeps the generated inputs and their indexes between runs. It needs about 9 GB.
"""

import argparse
import os
import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from cirplant_core import Collection, Dialogue, Searcher, images
from cirplant_core.encoders import open_text_image_encoder

from . import growth, indexing, served, starting, synthetic
from .common import PAGE, scratch_home
from .figures import Figures, against, apart, peak_gigabytes, processor, report, timed
from .flickr import Flickr

_INDEXING = ("small", "large", "small-avx2", "large-avx2")
PARTS = (
    *_INDEXING,
    "search",
    "serve",
    "minute",
    "100k",
    "1m",
    "busy",
    "browser",
    "crowd",
    "watch",
    "long",
    "stars",
    "duplicates",
)
_DIALOGUES = 12


def turn_seconds(photos: Collection, sentences: Iterator[str]) -> float:
    """The median of second and third turns, which have something to remember."""
    times = []
    for start in random.Random(0).sample(range(len(photos)), _DIALOGUES):
        talk = Dialogue(photos, photos.index.names[start])
        for turn in range(3):
            seconds, hits = timed(talk.say, next(sentences))
            if turn:
                times.append(seconds)
            talk.pick(hits[0].id)
    return median(times)


def _bare_walk(folder: Path) -> None:
    for parent, _, names in os.walk(folder):
        for name in names:
            os.stat(os.path.join(parent, name))


def _large_turns(folder: Path, sentences: list[str]) -> Figures:
    open_text_image_encoder(None).encode_texts(["warming up"])  # As the baseline's model is.
    began, photos = time.perf_counter(), Collection.open(folder, wait=False)
    while not len(photos):
        time.sleep(0.01)
    Dialogue(photos).say(sentences.pop(0))
    first_answer = time.perf_counter() - began
    photos.wait()
    opening = time.perf_counter() - began
    seconds = turn_seconds(photos, iter(sentences))
    peak = peak_gigabytes()
    names, searcher = photos.index.names[:: len(photos) // 20], Searcher(photos, "blend")
    overlaps = []
    for name, sentence in zip(names, sentences[-len(names) :], strict=True):
        # A search within named pictures scores every one of them.
        parts = (photos.index.names[n : n + 10_000] for n in range(0, len(photos), 10_000))
        exact = [hit for part in parts for hit in searcher.search(name, sentence, within=part)]
        best = sorted(exact, key=lambda hit: -hit.score)[:PAGE]
        found = searcher.search(name, sentence)
        overlaps.append(len({hit.id for hit in best} & {hit.id for hit in found}) / PAGE)
    return {
        "turn": seconds,
        "peak memory, GB": peak,
        "of the exact top 12, %": 100 * float(np.mean(overlaps)),
        "first answer, s": first_answer,
        "all files looked at, s": opening,
    }


class Bench:
    def __init__(self, flickr: Path, work: Path) -> None:
        self.images, self.work = flickr / "images", work
        self.paths = sorted(self.images.glob("*.jpg"))
        data = Flickr(flickr)
        phrases = sorted({each for name in sorted(data.captions) for each in data.phrases(name)})
        random.Random(0).shuffle(phrases)
        self.sentences = iter(phrases)  # Each is used once, so no cache has it.

    @cached_property
    def baseline(self) -> Any:
        from .baseline import Baseline

        baseline = Baseline()
        baseline.turn(baseline.index(self.paths[:2]), 0, "warming up")
        return baseline

    @cached_property
    def real(self) -> Collection:
        photos = Collection.open(self.images)
        photos.encoder.encode_texts(["warming up"])
        photos.encoder.encode_images([images.load(self.paths[0], 224)])
        return photos

    @cached_property
    def rclip(self) -> Path:
        from .rclip_way import export

        apart(export, folder := self.work / "rclip", len(self.paths))
        return folder

    def indexing(self, part: str, runs: int) -> list[Figures]:
        """ONNX Runtime cannot be held to AVX2, so rclip's way is left out there."""
        size, _, held = part.partition("-")
        (folder := self.work / size).mkdir(exist_ok=True)
        if size == "large":
            synthetic.large_photos(self.paths[::64], folder)
        for path in self.paths[::17] if size == "small" else ():
            shutil.copy(path, folder)
        if held:
            return apart(indexing.rates, folder, runs, None, env=indexing.AVX2)
        return apart(indexing.rates, folder, runs, self.rclip)

    def search(self) -> Figures:
        return starting.one_search(self.real.source, next(self.sentences), self.rclip)

    def serve(self) -> Figures:
        return starting.serve(self.real.source, self.sentences)

    def minute(self) -> Figures:
        synthetic.unindexed_library(self.paths, 50_000, folder := self.work / "unindexed")
        return starting.first_minute(folder)

    def _synthetic(self, count: int) -> tuple[Path, Any]:
        import faiss

        synthetic.large_collection(self.real, count, folder := self.work / str(count))
        index = Collection.open(folder).index
        flat = faiss.IndexFlatIP(index.width)
        for chunk in np.array_split(np.arange(len(index)), 100):
            flat.add(index.at(chunk))
        return folder, flat

    def turns(self, count: int, runs: int) -> Iterator[Figures]:
        folder, flat = self._synthetic(count)
        for _ in range(runs):
            said = [next(self.sentences) for _ in range(100)]
            theirs = median(timed(self.baseline.turn, flat, n, said[n])[0] for n in range(20))
            ours = apart(_large_turns, folder, said)
            turn = against(ours.pop("turn"), theirs, "transformers and a flat index")
            yield turn | ours | {"a bare walk, s": timed(_bare_walk, folder)[0]}

    def busy(self) -> Figures:
        alone = turn_seconds(self.real, self.sentences)
        with tempfile.TemporaryDirectory() as folder, scratch_home():
            for path in self.paths[:300]:
                shutil.copy(path, folder)
            growing = Collection.open(folder, model=self.real.encoder, wait=False)
            during = turn_seconds(self.real, self.sentences)
            assert growing.progress, "Indexing ended before the turns did."
            growing.close()
        return against(during, alone, "an idle turn")

    def browser(self) -> Figures:
        with served.serving(self.real.source) as url:
            painted = partial(served.paint_times, url, self.sentences, _DIALOGUES // 2)
            return against(median(painted(drafts=True)), median(painted(drafts=False)), "no drafts")

    @cached_property
    def two_sizes(self) -> dict[int, Path]:
        folders = {count: self.work / str(count) for count in (10_000, 100_000)}
        for count, folder in folders.items():
            synthetic.large_collection(self.real, count, folder)
        return folders

    def watch(self) -> Figures:
        return growth.new_photo(self.two_sizes, self.paths, self.sentences)

    def duplicates(self) -> Figures:
        return growth.look_alikes(self.two_sizes)

    def long(self) -> Figures:
        return growth.long_dialogues(self.real, self.sentences)

    def stars(self) -> Figures:
        return growth.stars(Collection.open(self.two_sizes[10_000]))

    def crowd(self) -> Figures:
        with served.serving(self.real.source) as url:
            lone = median(served.visit(url, 0, self.sentences, 10, 0.5)[1:])
            times = served.crowd(url, self.sentences, 20, 45)
        return against(float(np.percentile(times, 95)), lone, "a lone turn") | {"turns": len(times)}

    def measure(self, part: str, runs: int) -> list[Figures]:
        if part in _INDEXING:
            return self.indexing(part, runs)
        if count := {"100k": 100_000, "1m": 1_000_000}.get(part):
            return list(self.turns(count, runs))
        return [getattr(self, part)() for _ in range(runs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flickr", type=Path, help="holds images/ and captions.json")
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    os.environ["CIRPLANT_HOME"] = str(options.work / "home")
    options.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.flickr, options.work)
    print(processor())
    for part in options.only:
        report(part, bench.measure(part, options.runs))


if __name__ == "__main__":
    main()
