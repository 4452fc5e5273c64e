"""The closer look and the CIRPLANT that uses it. The models are fakes; the transformer is real."""

import csv
import itertools
import random

import numpy as np
import pytest
from PIL import Image

from cirplant_core import CirplantError, Collection, Dialogue, Searcher
from cirplant_core.collection import closer_look
from cirplant_core.composers.closer.expectation import WEIGHTS_FILE, expected
from cirplant_core.composers.closer.scene import FACT_STARTS, LIGHT_FACT, SIZE_FACT
from cirplant_core.encoders.detector import as_row
from cirplant_core.language.transformer import shipped_weights
from cirplant_core.training import adaptation
from cirplant_core.training.adaptation.evidence_weights import Example, fit, held_out_trial
from tests.core.dialogue.test_dialogue import START, ids
from tests.support.fakes import COLOURS, DOG, GREY, scene
from tests.support.servers import until

PERSON, ANIMAL = 0, 1


def with_dogs(count, seed=0):
    picture = scene(GREY, seed=seed, size=(4, 4))
    for cell in random.Random(seed).sample(range(16), count):
        picture.putpixel(divmod(cell, 4), DOG)
    return picture.resize((64, 64), Image.NEAREST)


def row_with(dogs=0, people=0, side=0.4):
    regions = [(category, 0.99, 0.5, 0.5, side, side) for category in [18] * dogs + [1] * people]
    return as_row(np.array(regions), scene(GREY))


def likeliest(row, sentence, fact):
    total = sum(expected(row, "animal", sentence)) + shipped_weights(WEIGHTS_FILE)["usual"]
    return int(np.split(total, FACT_STARTS[1:])[fact].argmax())


@pytest.mark.parametrize(
    ("dogs", "sentence", "fact", "value"),
    [
        (3, "just one", ANIMAL, 1),
        (1, "two of them", ANIMAL, 2),
        (1, "one more", ANIMAL, 2),
        (2, "one more", ANIMAL, 3),
        (2, "one fewer", ANIMAL, 1),
        (2, "on the beach", ANIMAL, 2),
        (1, "sin perro", ANIMAL, 0),
        (1, "drei Hunde", ANIMAL, 3),
        (1, "two people instead of the dog", PERSON, 2),
        (1, "two people instead of the dog", ANIMAL, 0),
    ],
)
def test_the_transformer_counts_from_the_words_and_the_regions(dogs, sentence, fact, value):
    assert likeliest(row_with(dogs), sentence, fact) == value


def test_the_transformer_compares_with_the_reference():
    near, same, far = (likeliest(row_with(1), s, SIZE_FACT) for s in ("closer", "red", "far away"))
    assert far < same < near
    dark, bright = (likeliest(row_with(1), s, LIGHT_FACT) for s in ("darker", "brighter"))
    assert dark < bright


def seen(photos):
    return photos.closer_look.encoder().detector.images_seen


def test_learning_is_resumable_and_does_no_picture_twice(folder, cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(closer_look, "monotonic", itertools.count(step=20).__next__)
        paused = cli("learn", folder, "--minutes", 2).out
    assert "carries on" in paused
    assert 0 < int(paused.split()[0]) < 36
    assert "36 of 36 pictures" in cli("learn", folder).out
    assert "It is ready" in cli("learn", folder).out
    assert seen(Collection.open(folder)) == 36


def test_before_learning_it_works_and_says_how_much_it_has_seen(photos):
    talk = Dialogue(photos, START, composer="cirplant")
    assert {hit.id[:4] for hit in talk.say("blue", k=6)} == {"blue"}
    assert "closer look at 1 of 36" in talk.notices[0]
    talk.pin([START, "blue/sea-0.png", "green/sea-0.png"])
    assert ids(talk.say("green")) == ["green/sea-0.png", "blue/sea-0.png"]
    assert (seen(photos), talk.notices) == (3, [])
    adaptation.learn(photos)
    talk.unpin()
    talk.say("blue")
    assert talk.notices == []
    assert Dialogue.resume(photos, talk.id).composer.title == "CIRPLANT"


def test_the_regions_tell_how_many(tmp_path):
    for count, seed in itertools.product(range(1, 5), range(10)):
        with_dogs(count, 10 * count + seed).save(tmp_path / f"{count}-{seed}.png")
    photos = Collection.open(tmp_path)
    adaptation.learn(photos)

    searcher, index = Searcher(photos, "cirplant"), photos.index
    for sentence, wanted in (("just one dog", "1"), ("two of them", "2")):
        evidence = searcher.question("3-0.png", sentence).evidence
        numbers = evidence.terms(index.names, index.vectors(index.names))["numbers"]
        assert {index.names[place][0] for place in np.argsort(-numbers)[:10]} == {wanted}


@pytest.mark.parametrize("count", [2, 12])
def test_new_photos_follow_by_themselves(folder, photos, count):
    adaptation.learn(photos)
    for number in range(count):
        with_dogs(1, number).save(folder / f"new-{number}.png")
    Collection.open(folder)
    Searcher(photos, "cirplant").search(START, "blue")
    until(lambda: not photos.closer_look.job.progress)
    assert (len(photos), seen(photos)) == (36 + count, 36 + count)


def test_indexing_follows_only_after_learning(folder, photos, cli):
    cli("index", folder)
    assert seen(photos) == 0
    cli("learn", folder)
    with_dogs(1).save(folder / "new.png")
    cli("index", folder)
    assert seen(photos) == 37


def test_a_file_that_changes_meanwhile_is_passed_over(folder, photos):
    (folder / "blue/sea-0.png").write_bytes(b"gone")
    assert adaptation.learn(photos).finished
    assert seen(photos) == 35
    assert len(Searcher(photos, "cirplant").search(START, "blue", k=99)) == 35


def test_it_takes_words_alone_uploads_and_memory(photos):
    adaptation.learn(photos)
    assert Searcher(photos, "cirplant").search(None, "green night")[0].id[:11] == "green/night"
    talk = Dialogue(photos, scene(COLOURS["yellow"], seed=1), composer="cirplant")
    assert talk.say("at sea")[0].id[:10] == "yellow/sea"
    talk.say("no blue")
    talk.pick("blue/night-0.png")
    assert not any(name.startswith("blue") for name in ids(talk.say("snow", k=6)))


def test_ready_made_features_are_refused_with_the_reason(cirr, tmp_path, cli):
    names = sorted(path.stem for path in cirr.glob("img_raw/*/*"))
    np.savez(file := tmp_path / "f.npz", names=names, features=np.eye(len(names)))
    ran = cli("evaluate", cirr, "--composer", "cirplant", "--features", file, code=1)
    assert "only their features are here" in ran.err
    assert "recall_subset@1" in cli("evaluate", cirr, "--composer", "cirplant").out


def examples(signal, subsets=20):
    """The second kind of evidence marks the target by `signal`, and the first is noise."""
    rng, made = np.random.default_rng(0), []
    for number in range(6 * subsets):
        terms = rng.normal(size=(30, 2))
        terms[0, 1] += signal
        made.append(Example(terms, 5, frozenset({f"{number // 6}"})))
    return made


def test_a_fit_wins_on_held_out_subsets_only_where_there_is_something_to_learn():
    poor, good = np.array([1.0, 0.1]), np.array([0.1, 3.0])
    trial = held_out_trial(examples(3), poor)
    assert trial.after > 2 * trial.before
    assert fit(examples(3), poor)[1] > 1
    trial = held_out_trial(examples(9), good)
    assert trial.after == trial.before
    assert held_out_trial(examples(3, subsets=4), poor) is None


def write_pairs(folder, sentence_for):
    """Eight subsets, each with one to four dogs."""
    folder.mkdir()
    with (folder / "pairs.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["reference", "sentence", "target", "candidates"])
        for subset in range(8):
            names = {count: f"{subset}-{count}.png" for count in range(1, 5)}
            for count, name in names.items():
                with_dogs(count, 10 * subset + count).save(folder / name)
            for start, end in itertools.permutations(names, 2):
                rest = [names[count] for count in names if count not in (start, end)]
                table.writerow([names[start], sentence_for(end), names[end], "|".join(rest)])
    return folder / "pairs.csv"


def test_learn_keeps_a_fit_to_the_user_s_pairs_when_it_wins(tmp_path, cli):
    words = {1: "just one dog", 2: "two dogs", 3: "three dogs", 4: "four dogs"}
    pairs = write_pairs(tmp_path / "own", words.get)

    def score():
        return float(
            cli("evaluate", pairs, "--composer", "cirplant").out.split("subset@1")[1].split()[0]
        )

    before = score()
    assert "so the fit is kept" in cli("learn", pairs).out
    assert score() > before


def test_a_fit_that_does_not_win_is_dropped(tmp_path, monkeypatch):
    photos = Collection.open(write_pairs(tmp_path / "own", lambda count: "a dog"))
    photos.closer_look.record(weights={"numbers": 9.0})
    monkeypatch.setattr(adaptation.evidence_weights, "fit", lambda examples, start: start)
    outcome = adaptation.learn(photos)
    assert (outcome.trial.pairs, outcome.fitted) == (96, False)
    assert photos.closer_look.learnt.weights == {}


def test_a_missing_model_gives_one_message(photos, tmp_path, monkeypatch):
    (empty := tmp_path / "detr").mkdir()
    monkeypatch.setenv("CIRPLANT_DETECTOR", str(empty))
    with pytest.raises(CirplantError, match=r"has no model\.safetensors"):
        adaptation.learn(photos)
    assert photos.closer_look.learnt is None
