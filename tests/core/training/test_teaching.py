"""The CIRPLANT of a collection, on the fake encoder and a tiny BERT."""

import json
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file

from cirplant_core import CirplantError, Collection, Dialogue, Searcher
from cirplant_core.collection import collection_features
from cirplant_core.composers import open_composer
from cirplant_core.composers.collection_checkpoint import checkpoint_folder
from cirplant_core.language.reader import understand
from cirplant_core.training import Course, teaching
from cirplant_core.training.teaching import duration, student
from cirplant_core.training.teaching.sentences import SentenceWriter
from tests.core.dialogue.test_dialogue import START, ids
from tests.core.training.test_learning import write_pairs
from tests.support.fakes import COLOURS, scene
from tests.support.web import act, begin, client_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_course")]


def weights_of(photos):
    return load_file(checkpoint_folder(photos.location) / "model.safetensors")


@pytest.mark.parametrize("sentence", ["blue", "no red", "green at night instead of the sea", ""])
def test_untrained_it_ranks_as_the_blend_does(photos, sentence):
    start = student.untrained(collection_features(photos))
    for options in ({"k": 35}, {"within": photos.ids[::6]}, {"weight": 0.5}):
        ours, blend = (
            Searcher(photos, c).search(START, sentence, **options) for c in (start, "blend")
        )
        assert ids(ours) == ids(blend)


def test_sentences_say_what_the_target_gains_and_remove_what_it_loses(photos):
    writer = SentenceWriter(collection_features(photos), random.Random(0))
    said = [writer.write("red/snow-0.png", "blue/snow-0.png") for _ in range(100)]
    wordings = [understand(sentence).wording for sentence in said]
    assert sum("blue" in each.wanted for each in wordings) > 20
    assert sum("red" in each.wanted.split() for each in wordings) < 3
    assert any("red" in gone for each in wordings for gone in each.removed)


def test_the_command_trains_it_and_the_checkpoint_says_how(folder, photos, cli):
    with pytest.raises(CirplantError, match=r"cirplant learn .*photos.* --composer cirplant"):
        Searcher(photos, "cirplant")
    assert "It is ready" in cli("learn", folder, "--composer", "cirplant").out
    config = json.loads((checkpoint_folder(photos.location) / "cirplant.json").read_text())
    assert config["initialisation"].startswith("the blend and the first")
    assert config["training"].startswith("trained on 36 generated pairs of 36 pictures")
    assert {"no OSCAR weights", "a readout that starts at the blend"} < set(config["departures"])
    assert weights_of(photos)["readout.weight"].any()
    assert photos.closer_look.learnt is None

    talk = Dialogue(photos, scene(COLOURS["yellow"], seed=1), composer="cirplant")
    assert talk.say("blue")[0].id.startswith("blue/")
    assert Dialogue.resume(photos, talk.id).composer.title == "CIRPLANT"
    assert Searcher(photos, "cirplant").search(None, "green night")[0].id[:11] == "green/night"
    client = client_for(photos)
    assert not client.get("/api/collection").json()["trainable"]
    view = act(client, begin(client), "set", settings={"composer": "cirplant"})
    assert client.get(f"/api/dialogues/{view['id']}").json()["settings"]["composer"] == "cirplant"


def test_it_is_trained_when_first_asked_for_and_again_only_after_a_change(folder, photos, cli):
    asked = ("search", folder, "--text", "blue", "--image", START, "--composer", "cirplant")
    assert "is trained on these pictures first, which takes about a minute" in cli(*asked).err
    assert "trained" not in cli(*asked).err
    assert "does not apply" in cli(*asked, "--features", "resnet18").err
    assert "Training" not in cli("learn", folder, "--composer", "cirplant").err
    scene(COLOURS["red"], seed=1).save(folder / "new.png")
    assert "of 37 pictures" in cli("learn", folder, "--composer", "cirplant").out


def test_a_run_in_pieces_ends_as_an_unbroken_one_whatever_the_files_do(folder, photos):
    assert teaching.teach(photos)
    unbroken = {name: values.copy() for name, values in weights_of(photos).items()}
    shutil.rmtree(checkpoint_folder(photos.location))
    assert not teaching.teach(photos, minutes=0)
    shutil.rmtree(folder / "blue")
    photos.refresh()
    assert not teaching.teach(photos, minutes=0)
    assert "cut short after 1 of 2" in open_composer("cirplant", on=photos.location).description
    assert not teaching.is_trained(photos)
    assert teaching.teach(photos, minutes=0)
    assert all(
        np.array_equal(values, unbroken[name]) for name, values in weights_of(photos).items()
    )
    assert not list(checkpoint_folder(photos.location).parent.glob("*.lessons"))


def test_a_person_s_own_pairs_teach_what_the_teacher_cannot(tmp_path, cli, monkeypatch):
    """To the encoder these words mean nothing."""
    words = dict(zip(COLOURS, ("white", "black", "make", "it"), strict=True))
    pairs = write_pairs(tmp_path / "own", words)
    monkeypatch.setattr(Course, "default", replace(Course.default, epochs=12, word_dropout=0))
    assert "84 written ones" in cli("learn", pairs, "--composer", "cirplant").out

    def held_out(composer):
        ran = cli("evaluate", pairs, "--composer", composer, "--json")
        return json.loads(ran.out)["recall_subset@1"]

    assert held_out("cirplant") > held_out("relative") + 10


def test_the_sample_learns_from_its_train_split_alone(home, cli, monkeypatch):
    monkeypatch.setattr(Course, "default", replace(Course.default, most_written_pairs=60))
    cli("learn", "sample", "--minutes", 0)
    (syllabus,) = home.glob("trained/*.lessons/syllabus.json")
    taught_pictures = set(json.loads(syllabus.read_text())["names"])
    assert taught_pictures
    assert not taught_pictures & set(Collection.open("sample", split="val").ids)
    assert "60 written ones of the sample (train)" in cli("learn", "sample").out
    assert open_composer("cirplant").name == "cirplant"


def test_the_estimate_grows_with_the_work_and_shrinks_on_a_gpu(photos, monkeypatch):
    monkeypatch.setattr(Course, "default", Course())
    monkeypatch.setenv("CIRPLANT_DEVICE", "cpu")

    def minutes_for(pictures):
        monkeypatch.setattr(Collection, "__len__", lambda _: pictures)
        return teaching.teaching_minutes(photos)

    assert minutes_for(36) == 1
    assert minutes_for(36) < minutes_for(1000) < minutes_for(4080) == minutes_for(10**6)
    assert minutes_for(4080) == 10  # As docs/figures.md has it for so many photos.
    monkeypatch.setattr(duration, "best_device", lambda: "cuda")
    assert minutes_for(4080) < 5


def test_too_few_pictures_get_one_message(tmp_path, cli):
    few = tmp_path / "few"
    few.mkdir()
    scene(COLOURS["red"]).save(few / "one.png")
    assert "subsets of 6 pictures" in cli("learn", few, "--composer", "cirplant", code=1).err


def test_a_space_carries_the_checkpoint(folder, tmp_path, cli):
    cli("space", folder, "--out", tmp_path / "space", "--composer", "cirplant")
    settings = json.loads((tmp_path / "space/space.json").read_text())
    assert settings["CIRPLANT_COMPOSER"] == "./checkpoint"
    assert "photos" not in (tmp_path / "space/checkpoint/cirplant.json").read_text()
    copy = Collection.open(tmp_path / "space/collection")
    photos = Collection.open(folder)
    searcher = Searcher(copy, tmp_path / "space/checkpoint")
    hits = searcher.search(f"{photos.hash_of(START)}.jpg", "blue")
    assert photos.find(hits[0].id.removesuffix(".jpg")).startswith("blue/")
