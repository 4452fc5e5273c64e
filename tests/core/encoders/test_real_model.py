"""SigLIP 2, MiniLM and a real ResNet. The first run downloads them."""

import importlib.util
import os
import random
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.dialogue.people import walk
from cirplant_core import Collection, Dialogue, images
from cirplant_core.composers import open_composer
from cirplant_core.encoders import ENCODERS, open_encoder, parts, unit
from cirplant_core.encoders.base import WeakMatch
from cirplant_core.encoders.clip import DEFAULT_MODEL, ClipEncoder
from cirplant_core.encoders.tokenizers import AnyTokenizer, Siglip2Tokenizer
from cirplant_core.storage.downloads import model_folder
from tests.support.pages import answer, consent, open_settings, pick, say, settle, shown
from tests.support.servers import ROOT
from tools.sample.scenes import Scene, all_scenes

pytestmark = pytest.mark.model
SCENES = all_scenes()
RED_MUG = next(name for name, s in SCENES.items() if s == Scene("mug", "red", 1, "marble", "day"))


@pytest.fixture
def sample():
    return Collection.open("sample")


def test_our_vectors_and_the_packed_ones_are_those_of_transformers(sample, monkeypatch):
    import torch
    from transformers import AutoModel, AutoProcessor

    assert sample.newly_encoded == 0
    names, texts = sample.ids[:4], ["a dog on a beach", "no", "three blue mugs " * 30]
    pictures = [images.load(sample.path(name), 448) for name in names]
    processor = AutoProcessor.from_pretrained(model_folder(DEFAULT_MODEL))
    padding = {"padding": "max_length", "max_length": 64, "truncation": True}
    with torch.no_grad():
        plain = AutoModel.from_pretrained(model_folder(DEFAULT_MODEL))(
            **processor(text=texts, images=pictures, return_tensors="pt", **padding)
        )
    merged = sample.encoder.encode_images(pictures)
    monkeypatch.setenv("CIRPLANT_RUNTIME", "unmerged")
    unmerged = ClipEncoder(DEFAULT_MODEL).encode_images(pictures)
    for ours, theirs, least in (
        (sample.index.vectors(names), plain.image_embeds, 0.9999),
        (merged, plain.image_embeds, 0.97),
        (unmerged, plain.image_embeds, 0.99),
        (sample.encoder.encode_texts(texts), plain.text_embeds, 0.99),
    ):
        assert (unit(ours) * theirs.numpy()).sum(axis=1).min() > least
    assert sys.modules.get("openvino_telemetry") is None


@pytest.mark.skipif(not importlib.util.find_spec("openvino"), reason="It tests the OpenVINO path.")
@pytest.mark.parametrize("instructions", ["AVX2", "AVX512_CORE_VNNI"])
def test_a_processor_without_bf16_gives_nearly_the_same_vectors(sample, instructions, tmp_path):
    names, texts = sample.ids[::150], ["a dog on a beach", "three blue mugs"]
    code = (
        "import sys, numpy; from cirplant_core import Collection, images\n"
        "from cirplant_core.encoders.fast_path.engine import ov\n"
        "assert 'BF16' not in ov.Core().get_property('CPU', 'OPTIMIZATION_CAPABILITIES')\n"
        "sample = Collection.open('sample'); encoder = sample.encoder\n"
        f"pictures = [images.load(sample.path(name), 448) for name in {list(names)}]\n"
        f"vectors = *encoder.encode_images(pictures), *encoder.encode_texts({texts})\n"
        "numpy.save(sys.argv[1], vectors); assert 'torch' not in sys.modules"
    )
    env = os.environ | {"ONEDNN_MAX_CPU_ISA": instructions, "CIRPLANT_DEVICE": "cpu"}
    env["CIRPLANT_HOME"] = str(tmp_path / "other")  # Its graphs would replace the shared ones.
    subprocess.run([sys.executable, "-c", code, tmp_path / "v.npy"], cwd=ROOT, env=env, check=True)
    expected = [*sample.index.vectors(names), *sample.encoder.encode_texts(texts)]
    cosines = (unit(np.load(tmp_path / "v.npy")) * expected).sum(axis=1)
    assert cosines.min() > 0.98


def test_the_fast_path_and_torch_give_the_same_parts(sample, monkeypatch):
    pictures = [images.load(sample.path(name), 448) for name in sample.ids[::100]]
    things = [f"a photo of a {SCENES[name].thing}." for name in sample.ids[::100]]
    queries = sample.encoder.encode_texts(things) - sample.encoder.encode_texts(["a photo"])
    fast = sample.encoder.encode_with_parts(pictures)
    monkeypatch.setenv("CIRPLANT_RUNTIME", "torch")
    plain = ClipEncoder(DEFAULT_MODEL).encode_with_parts(pictures)
    assert (fast.vectors == sample.encoder.encode_images(pictures)).all()
    fast_scores = parts.patch_scores(fast.parts, queries)
    plain_scores = parts.patch_scores(plain.parts, queries)
    assert np.corrcoef(fast_scores.ravel(), plain_scores.ravel())[0, 1] > 0.8
    fits = parts.best_fit(np.stack([fast_scores, plain_scores])).reshape(2, -1)
    assert np.corrcoef(fits)[0, 1] > 0.9


def test_the_quick_tokenizer_gives_transformers_ids():
    quick, plain = (kind(model_folder(DEFAULT_MODEL)) for kind in (Siglip2Tokenizer, AnyTokenizer))
    texts = ["", "a dog", " two  spaces ", "没有狗 🐶", "<b>café</b>\t2019", "dog " * 100]
    assert (quick.padded(texts, 64) == plain.padded(texts, 64)).all()
    assert list(map(quick.count, texts)) == list(map(plain.count, texts))


@pytest.mark.skipif(not importlib.util.find_spec("openvino"), reason="It tests the OpenVINO path.")
def test_a_search_needs_no_torch_and_is_the_same_from_a_kept_or_a_damaged_graph(home):
    (home / "cache/graphs").unlink(missing_ok=True)  # It leads to the other tests' graphs.
    code = (
        "import sys; from cirplant_core import Collection, Searcher\n"
        "print(Searcher(Collection.open('sample')).search('still-000', 'make it blue'))\n"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    env = os.environ | {"CIRPLANT_DEVICE": "cpu"}
    search = partial(subprocess.check_output, [sys.executable, "-c", code], cwd=ROOT, env=env)
    first = search()
    (graph,) = (home / "cache/graphs").iterdir()
    written = graph.stat()
    assert (search(), graph.stat().st_mtime_ns) == (first, written.st_mtime_ns)
    with graph.open("r+b") as file:
        file.seek(written.st_size // 2)
        file.write(bytes(10**6))
    assert search() == first


def test_it_removes_and_replaces(sample):
    without = [SCENES[hit.id] for hit in Dialogue(sample, RED_MUG).say("no mug")]
    assert sum(scene.thing == "mug" for scene in without) <= 3
    assert sum(scene.surface == "marble" for scene in without) >= 8
    (best, *_) = Dialogue(sample, RED_MUG).say("a candle instead of the mug")
    assert SCENES[best.id].thing == "candle"


@pytest.mark.parametrize("name", ["timm/resnet18.a1_in1k", "microsoft/resnet-50"])
@pytest.mark.slow
def test_a_resnet_sees_what_is_alike(sample, name):
    like, unlike = (
        Scene("mug", "red", 2, "marble", "day"),
        Scene("dice", "blue", 3, "grass", "night"),
    )
    three = [RED_MUG, *(next(n for n, s in SCENES.items() if s == each) for each in (like, unlike))]
    features = unit(
        open_encoder(name).encode_images([images.load(sample.path(n), 448) for n in three])
    )
    assert features[0] @ features[1] > features[0] @ features[2] + 0.1
    assert np.all(features >= 0)


def share_of_steps_right(*, memory):
    composer, rng = open_composer("cirplant"), random.Random(1)
    start = partial(Dialogue, Collection.open("sample"), composer=composer, memory=memory)
    return np.mean([page.hits[0] in page.right for _ in range(30) for page in walk(rng, start)])


@pytest.mark.browser
@pytest.mark.thorough
def test_the_first_minutes_on_the_sample(new_page, serve, home):
    server = serve(command=[sys.executable, "app.py"]).indexed()
    page = new_page()
    page.goto(server.url)
    expect(page.get_by_text("This sample is rendered")).to_be_visible()
    page.locator(".example").first.click()
    expect(page.locator("#results")).to_have_attribute("data-sentence", "on grass")
    assert SCENES[shown(page)[0]][:4] == ("mug", "blue", 3, "grass")

    page.get_by_role("button", name="Start over").click()
    assert SCENES[say(page, "one red candle")[0]][:3] == ("candle", "red", 1)
    pick(page)
    assert SCENES[say(page, "make it yellow")[0]][:2] == ("candle", "yellow")
    pick(page)
    assert SCENES[say(page, "three of them")[0]][:3] == ("candle", "yellow", 3)
    expect(page.locator("#turns li")).to_have_count(3)

    open_settings(page)
    page.select_option("#composer", label="CIRPLANT")
    expect(page.locator("#composer-about")).to_contain_text("the sample (train)", timeout=300_000)
    settle(page)
    assert SCENES[say(page, "make it purple")[0]][:2] == ("candle", "purple")
    assert not list(home.glob("trained/*"))
    assert share_of_steps_right(memory=True) > share_of_steps_right(memory=False) - 0.08 > 0.5

    server.stop()
    server.start()
    page.reload()
    settle(page)
    # Read once, with no waiting: it must be right while the checkpoint is still loading.
    assert page.locator("#composer option:checked").text_content() == "CIRPLANT"
    assert "train it now" not in page.locator("#composer").text_content()

    page.get_by_role("link", name="Judge").click()
    consent(page)
    for number in range(1, 8):
        answer(page, number)
    for whose in ("#own-score", "#composer-score"):
        expect(page.locator(f"{whose} b")).to_contain_text("of 6")


def test_a_program_may_end_quietly_while_its_photos_are_being_indexed(tmp_path):
    for number, pixels in enumerate(np.random.default_rng(0).integers(256, size=(200, 32, 32, 3))):
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"{number}.png")
    code = (
        "import sys, time; from cirplant_core import Collection\n"
        "photos = Collection.open(sys.argv[1], wait=False)\n"
        "while photos.progress and not len(photos): time.sleep(0.1)\n"
        "time.sleep(0.3)"
    )
    ended = subprocess.run([sys.executable, "-c", code, tmp_path], cwd=ROOT, capture_output=True)
    assert (ended.returncode, b"Traceback" in ended.stderr) == (0, False)


@pytest.mark.slow
def test_a_single_search_is_the_same_and_ends_cleanly_when_the_model_loads_aside(tmp_path):
    code = (
        "import atexit, sys; from demo.cli import main\n"
        "atexit.register(lambda: print('cirplant_core.dialogue' in sys.modules)); main()"
    )

    def search(folder):
        command = [sys.executable, "-c", code, "search", folder, "--text", "a red mug", "-k", "1"]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    first, while_loading, mistaken = search("sample"), search("sample"), search(tmp_path / "none")
    assert first.stdout == while_loading.stdout and first.stdout.endswith("\nFalse\n")
    assert (mistaken.returncode, mistaken.stderr.count("\n")) == (1, 1)


@pytest.mark.parametrize(
    ("sentence", "texts"), [("a blue vase by the sea", 1), ("standing on grass", 2)]
)
def test_a_first_turn_encodes_no_text_for_its_notices_alone(monkeypatch, sentence, texts):
    class Recording(ClipEncoder):
        def _encode_texts(self, texts):
            encoded.extend(texts)
            return super()._encode_texts(texts)

    encoded = []
    encoder = Recording(DEFAULT_MODEL)
    encoder.weak_match = WeakMatch(-1, -1)
    monkeypatch.setitem(ENCODERS, "^recording", lambda name: encoder)
    sample = Collection.open("sample", model="recording")
    talk = Dialogue(sample, RED_MUG)
    talk.composer.warm_up(talk.composer.features_of(sample))
    encoded.clear()
    talk.say(sentence)
    open_encoder.cache_clear()
    assert len(encoded) == texts, encoded


def test_a_colour_does_not_make_it_suggest_things_that_no_picture_shows(sample):
    talk = Dialogue(sample)
    talk.say("something red")
    offered = {each.text for each in talk.suggestions(20)}
    assert "coffee" in offered and not offered & {"lemons", "green jacket", "chocolate", "milk"}
