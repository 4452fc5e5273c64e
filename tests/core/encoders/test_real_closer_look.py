"""SigLIP 2 large. The first run downloads it."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from cirplant_core import Collection, Dialogue, Searcher, images
from cirplant_core.composers.relative import vocabulary
from cirplant_core.encoders import open_encoder, unit
from cirplant_core.encoders.clip import LARGE_MODEL, ClipEncoder
from cirplant_core.encoders.phrase_store import file_name
from cirplant_core.training import learning
from tools.sample.scenes import all_scenes

pytestmark = pytest.mark.model
SCENES = all_scenes()
MUGS = [name for name, scene in SCENES.items() if scene.thing == "mug"]


@pytest.fixture
def sample():
    return Collection.open("sample")


@pytest.mark.thorough
def test_the_fast_graphs_agree_with_transformers(sample, monkeypatch, tmp_path):
    paths = [sample.path(name) for name in MUGS[:3]]
    pictures, texts = [images.load(path, 448) for path in paths], ["two mugs on grass"]

    def outputs(large):
        return large.encode_images(pictures), large.encode_texts(texts)

    fast = outputs(open_encoder(LARGE_MODEL))
    code = (
        "import sys, numpy, pathlib; from cirplant_core import encoders, images\n"
        "picture = images.load(pathlib.Path(sys.argv[1]), 448)\n"
        f"large = encoders.open_encoder({LARGE_MODEL!r})\n"
        "numpy.save(sys.argv[2], large.encode_images([picture])[0])"
    )
    arguments = [sys.executable, "-c", code, paths[0], tmp_path / "avx2.npy"]
    subprocess.run(arguments, env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True)
    monkeypatch.setenv("CIRPLANT_RUNTIME", "torch")
    plain = outputs(ClipEncoder(LARGE_MODEL))
    for ours, theirs in zip(fast, plain, strict=True):
        assert (unit(ours) * theirs).sum(axis=1).min() > 0.98
    assert np.load(tmp_path / "avx2.npy") @ plain[0][0] > 0.98


@pytest.mark.parametrize(
    "sentence", ["sin taza", "ohne Tasse", "没有杯子", "withuot the mug", "-mug"]
)
def test_a_removal_works_in_other_languages_and_with_typos(sample, sentence):
    assert sum(hit.id in MUGS for hit in Dialogue(sample, MUGS[0]).say(sentence)) <= 3


def test_the_stock_phrases_that_ship_are_up_to_date(sample):
    name = file_name(sample.encoder, vocabulary.PHRASES)
    assert (vocabulary.SHIPPED / name).exists(), "Run `python -m tools.phrases`."
    shipped, some = vocabulary.phrase_vectors(sample.encoder), vocabulary.PHRASES[::40]
    for phrase, vector in zip(some, sample.encoder.encode_texts(some), strict=True):
        assert shipped[phrase] @ vector > 0.98


def test_only_what_is_absent_gets_a_notice(sample):
    talk = Dialogue(sample, MUGS[0])
    for sentence in ("a submarine in a harbour", "my passport"):
        talk.say(sentence)
        assert "Nothing here matches" in talk.notices[0]
    for sentence in ("a candle", "make it red", "just one", "closer", "on grass", "no submarine"):
        talk.say(sentence)
        assert talk.notices == []


@pytest.mark.thorough
def test_the_default_counts_better_after_a_closer_look(sample, tmp_path):
    chosen = [name for name in MUGS if SCENES[name].light == "day"][:15]
    (folder := tmp_path / "mugs").mkdir()
    for name in chosen:
        shutil.copy(sample.path(name), folder / name)
    photos = Collection.open(folder)

    def rights(name):
        """For each hit, best first, whether it shows the number that was asked for."""
        sentence, wanted = ("just one", 1) if SCENES[name].number > 1 else ("three of them", 3)
        hits = Searcher(photos).search(name, sentence, k=len(chosen))
        return np.array([SCENES[hit.id].number == wanted for hit in hits])

    def measure():
        """How many right counts come first, and how often a right one outranks a wrong one."""
        rankings = [rights(name) for name in chosen]
        in_order = [np.cumsum(right)[~right].mean() / right.sum() for right in rankings]
        return sum(right[0] for right in rankings), np.mean(in_order)

    firsts_before, order_before = measure()
    assert learning.learn(photos).finished
    firsts, order = measure()
    assert firsts >= max(firsts_before, 11)
    assert order > order_before + 0.01
