"""Finding photos by what their owner wrote."""

import pytest

from cirplant_core import CirplantError, Collection, Dialogue, Searcher, Where
from tests.support.labelled import MARTA, label, make_labelled


@pytest.fixture(scope="module")
def photos(open_shared):
    return open_shared(make_labelled)


def ids(hits):
    return [hit.id for hit in hits]


def chips(talk):
    return sorted(chip.text for chip in talk.chips if chip.kind == "label")


@pytest.mark.parametrize(
    ("sentence", "first"),
    [
        ("Marta", MARTA),
        ("MARTA", MARTA),
        ("photos of marta kowalska", MARTA),
        ("Marta, sea", {"2019/a.jpg"}),
        ("Marta and Tom", {"2019/b.jpg"}),
        ("Tom without Marta", {"2019/c.jpg"}),
        ("Marta in 2020", {"2020/e.jpg"}),
        ("zoe", {"2020/f.jpg"}),
        ("Rose", {"2020/g.jpg"}),
        ("Allotment", {"Allotment/h.jpg", "Allotment/i.jpg"}),
        ("night at the allotment", {"Allotment/i.jpg"}),
        ("Work", {"Work/IMG_4021.jpg"}),
        ("IMG_4021.jpg", {"Work/IMG_4021.jpg"}),
        ("4021", {"Work/IMG_4021.jpg"}),
        ("No place like home", {"2020/f.jpg"}),
        ("first day at school", {"2020/g.jpg"}),
        ('"like home"', {"2020/f.jpg"}),
        ("regattas", {"2019/c.jpg"}),
        ("東京", {"2019/d.jpg"}),
    ],
)
def test_a_name_or_a_rare_word_puts_its_photos_first(photos, sentence, first):
    talk = Dialogue(photos)
    for hits in (Searcher(photos).search(None, sentence), talk.say(sentence)):
        assert set(ids(hits)[: len(first)]) == first
    assert not talk.notices or "The filter" in talk.notices[0]


@pytest.mark.parametrize(
    ("sentence", "only"),
    [
        ("5 stars", {"2019/a.jpg"}),
        ("★★★★★", {"2019/a.jpg"}),
        ("sea, rated 3 or more", {"2019/a.jpg", "2019/b.jpg"}),
        ("three stars", {"2019/a.jpg", "2019/b.jpg"}),
        ("my favourites", {"2020/e.jpg"}),
    ],
)
def test_ratings_and_favourites_are_filters(photos, sentence, only):
    assert set(ids(Searcher(photos).search(None, sentence))) == only


@pytest.mark.parametrize(
    "sentence", ["a rose", "a 5 star hotel", "my favourite mug", "make it red", "no regattas here?"]
)
def test_words_that_only_look_like_labels_name_nothing(photos, sentence):
    said = Searcher(photos).parse(sentence, "2019/a.jpg")
    assert said.rest == sentence
    assert not [each for each in said.labels if each.role in ("named", "only")]


def test_a_common_keyword_lifts_its_photos_and_hides_no_others(photos):
    plain = Searcher(photos)
    plain.reads_filters = False
    before, after = (ids(each.search(None, "snow", 99)) for each in (plain, Searcher(photos)))
    assert after[0] == before[0]
    assert sum("snow" in name for name in after[:8]) >= 6
    assert after.index("2020/f.jpg") < before.index("2020/f.jpg")


def test_a_dialogue_keeps_a_person_until_told_otherwise(photos):
    talk = Dialogue(photos)
    talk.pick(talk.say("Marta, sea")[0].id)
    assert talk.say("night")[0].id == "2019/b.jpg"
    assert set(ids(talk.say("same day, without her", reword=True))) == {"2019/c.jpg"}
    assert chips(talk) == ["without Marta Kowalska"]
    talk.undo()
    talk.say("Tom too", reword=True)
    assert chips(talk) == ["Marta Kowalska", "Tom"]
    talk.say("Tom", reword=True)
    assert chips(talk) == ["Tom"]
    talk.say("now a horse", reword=True)
    assert chips(Dialogue.resume(photos, talk.id)) == []


def test_a_removed_chip_no_longer_ranks_and_undo_brings_it_back(photos):
    talk = Dialogue(photos)
    with_her = ids(talk.say("Marta, night"))
    talk.drop(talk.chips[0])
    assert talk.shown() == ids(Dialogue(photos).say("night")) != with_her
    talk.undo()
    assert talk.shown() == with_her


def test_labels_are_as_private_as_dates_and_places(photos):
    talk = Dialogue(photos, dates_and_places=False)
    assert set(ids(talk.say("Marta"))[:4]) != MARTA
    assert len(talk.say("5 stars")) == 12


def test_info_has_them(photos):
    info = photos.info("2019/a.jpg")
    assert (info.people, info.rating, info.favourite) == (["Marta Kowalska"], 5, False)
    assert photos.info("2020/f.jpg").caption == "No place like home"


def test_a_picture_without_gps_passes_a_spoken_place_that_it_names(photos):
    searcher = Searcher(photos)
    assert set(ids(searcher.search(None, "blue from Paris"))) == {"2019/a.jpg", "2019/d.jpg"}
    assert ids(searcher.search(None, "blue", where=Where(place="Paris"))) == ["2019/a.jpg"]


def test_edits_and_renames_are_followed_without_encoding(tmp_path):
    photos = Collection.open(folder := make_labelled(tmp_path / "p"))
    talk, encoded = Dialogue(photos), photos.encoder.images_seen
    talk.say("Marta")
    label(folder / "Work/IMG_4021.jpg", people=("Marta Kowalska",))
    (folder / "2019/a.jpg.xmp").unlink()
    (folder / "Allotment").rename(folder / "Orchard")
    photos.refresh()
    assert set(talk.shown(4)) == MARTA - {"2019/a.jpg"} | {"Work/IMG_4021.jpg"}
    assert not Searcher(photos).parse("Allotment", None).labels
    assert talk.say("Orchard", reword=True)[0].id.startswith("Orchard/")
    assert photos.encoder.images_seen == encoded


def test_a_pronoun_that_may_mean_either_of_two_people_is_asked_about(photos):
    talk = Dialogue(photos)
    talk.say("Marta and Tom")
    with pytest.raises(CirplantError, match="Who is meant by “her”: Marta Kowalska or Tom"):
        talk.say("without her")
    assert chips(talk) == ["Marta Kowalska", "Tom"]
    talk.say("without them")
    assert chips(talk) == ["without Marta Kowalska", "without Tom"]


def test_a_name_that_starts_like_and_is_another_person(tmp_path):
    folder = make_labelled(tmp_path / "p")
    label(folder / "Work/IMG_4021.jpg", people=("Andrea",))
    talk = Dialogue(Collection.open(folder))
    talk.say("Marta")
    talk.say("Andrea")
    assert chips(talk) == ["Andrea"]
    talk.say("and Tom")
    assert chips(talk) == ["Andrea", "Tom"]
