"""The default composer and pointing, on the fake encoder."""

import pytest
from PIL import Image

from cirplant_core import CirplantError, Collection, Dialogue, Searcher
from cirplant_core.composers.relative.reference import ResolvedSentence
from cirplant_core.composers.relative.vocabulary import SUBJECTS
from cirplant_core.language.reader import understand
from tests.core.dialogue.test_dialogue import START, ids, share
from tests.support.fakes import COLOURS, make_photos, scene


def resolved(photos, sentence, subject="dog", reference="blue/snow-0.png"):
    (vector,) = photos.index.vectors([reference])
    known = next(each for each in SUBJECTS if each.singular == subject)
    return ResolvedSentence(photos.encoder, photos.index, vector, understand(sentence), known)


@pytest.mark.parametrize(
    ("sentence", "caption"),
    [
        ("same dog but at sea", "blue dog, at sea"),
        ("same dog, but red", "dog, red"),
        ("same dog on green grass", "blue dog, on green grass"),
        ("same place, no people", "in the snow"),
        ("same colour", "blue"),
        ("two of them", "two dogs"),
        ("a black one", "a black dog"),
        ("closer", "dog, closer"),
        ("no dog, closer", "closer"),
        ("two people", "two people"),
        ("a giraffe", "a giraffe"),
    ],
)
def test_same_and_them_are_read_off_the_reference(photos, sentence, caption):
    assert resolved(photos, sentence).caption == caption


@pytest.mark.parametrize("sentence", ["same man", "the same", "same person, at sea"])
def test_a_person_is_never_given_a_colour(photos, sentence):
    assert "blue" not in resolved(photos, sentence, "man").caption


@pytest.mark.parametrize("sentence", ["no red", "ohne red", "w/o red", "-red", "没有red"])
@pytest.mark.parametrize("composer", ["relative", "blend"])
def test_every_way_of_removing_ranks_alike(photos, sentence, composer):
    hits = Searcher(photos, composer).search(START, sentence)
    assert hits == Searcher(photos, composer).search(START, "without red")
    assert share(hits, "red") <= 0.25


def test_a_corrected_reading_changes_the_results(photos):
    talk = Dialogue(photos, START)
    assert share(talk.say("blue", k=6), "blue") == 1
    assert share(talk.say("remove: blue; change: snow", k=6), "blue") == 0
    assert [str(chip) for chip in talk.chips] == ["no blue", "snow"]


def test_the_slider_s_ends_are_the_picture_alone_and_the_words_alone(photos):
    searcher = Searcher(photos)
    searcher.reads_filters = False  # The files are named after what they show.
    assert searcher.search(START, "blue", weight=0) == searcher.search(START)
    alone = [name for name in ids(searcher.search(None, "blue sea", k=36)) if name != START]
    assert ids(searcher.search(START, "blue sea", k=35, weight=1)) == alone
    assert searcher.search(None, "blue sea", weight=0.1) == searcher.search(None, "blue sea")


@pytest.mark.parametrize("sentence", ["same place", "the same", "closer", "no", "it", "fewer"])
@pytest.mark.parametrize("learnt", [False, True])
def test_a_relative_sentence_without_a_picture_still_gives_a_page(photos, learnt, sentence):
    if learnt:
        photos.closer_look.cover(photos.index)
    assert len(Searcher(photos).search(None, sentence)) == 12


@pytest.fixture(scope="module")
def photos(open_shared):
    return open_shared(make_photos)


@pytest.fixture
def halves(folder):
    picture = Image.new("RGB", (128, 64))
    for left, colour in ((0, "blue"), (64, "yellow")):
        picture.paste(scene(COLOURS[colour]), (left, 0))
    picture.save(folder / "halves.png")
    return Collection.open(folder), picture


@pytest.mark.parametrize("is_upload", [False, True])
def test_a_box_means_that_part(halves, is_upload):
    photos, picture = halves
    talk = Dialogue(photos, picture.resize((256, 128)) if is_upload else "halves.png")
    for box, colour in (((0, 0, 0.5, 1), "blue"), ((0.5, 0, 1, 1), "yellow")):
        talk.point(box)
        assert share(Dialogue.resume(photos, talk.id).say("", k=4, reword=True), colour) == 1
        assert is_upload or "halves.png" not in ids(talk.say("night", k=99, reword=True))
        assert ids(talk.say("night", k=1, reword=True))[0].startswith(f"{colour}/night")
    (turn,) = talk.export()["turns"]
    assert (turn["sentence"], turn["reference_box"]) == ("night", [0.5, 0, 1, 1])
    talk.point(None)
    assert talk.history.goal.reference.box is None
    assert talk.history.step.sentence == "night"


@pytest.mark.parametrize(
    "box", [(0, 0, 0, 1), (0, 0, 2, 1), (0, 1), "left", (0, 0, float("nan"), 1), ()]
)
def test_a_bad_box_is_refused(photos, box):
    talk = Dialogue(photos, START)
    with pytest.raises(CirplantError, match="is no box"):
        talk.point(box)
    assert talk.history.goal.reference.box is None
