import sqlite3
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cirplant_core import CirplantError, Collection, Dialogue
from cirplant_core.composers import COMPOSERS
from tests.support.fakes import COLOURS, PLACES, scene

pytestmark = pytest.mark.usefixtures("share_photos")

START = "red/sea-0.png"


def ids(hits):
    return [hit.id for hit in hits]


def kinds(hits):
    return {hit.id.partition("-")[0] for hit in hits}


def test_the_sentence_changes_one_thing_and_the_reference_keeps_the_rest(photos):
    hits = Dialogue(photos, START).say("make it blue", k=3)
    assert kinds(hits) == {"blue/sea"}
    assert hits == sorted(hits, key=lambda hit: -hit.score)


def test_words_alone_and_the_picture_alone_both_work(photos):
    assert kinds(Dialogue(photos).say("green snow", k=3)) == {"green/snow"}
    assert kinds(Dialogue(photos, START).say("  ", k=2)) == {"red/sea"}
    assert kinds(Dialogue(photos, START).say("blue", k=2, weight=0)) == {"red/sea"}
    with pytest.raises(CirplantError, match="no reference"):
        Dialogue(photos).say("")


def test_a_reference_may_be_a_file_or_an_image(photos, folder, tmp_path):
    assert Dialogue(photos, folder / START).reference == START
    picture = scene(COLOURS["yellow"], PLACES["night"])
    picture.save(tmp_path / "new.heic")
    for reference in (picture, tmp_path / "new.heic"):
        talk = Dialogue.resume(photos, Dialogue(photos, reference).id)
        assert kinds(talk.say("", k=3)) == {"yellow/night"}


@pytest.mark.parametrize("composer", COMPOSERS)
def test_pages_cover_everything_but_the_reference_once(photos, composer):
    talk = Dialogue(photos, START, composer=composer)
    talk.pick(talk.say("blue")[0].id)
    found = ids(talk.say("snow", k=10))
    while page := talk.more(k=10):
        found += ids(page)
    assert sorted(found) == [name for name in photos.ids if name != talk.reference]


def test_undo_takes_back_a_say_or_a_pick_and_a_rewording_replaces(photos):
    talk = Dialogue(photos, START)
    talk.say("green")
    first = talk.say("blue", k=5, reword=True)
    second = talk.more(k=5)
    talk.pick(first[0].id)
    assert [turn["sentence"] for turn in talk.export()["turns"]] == ["blue"]
    talk.undo()
    assert talk.reference == START
    assert not {*ids(talk.more())} & {*ids(first + second)}
    talk.undo()
    with pytest.raises(CirplantError, match="nothing to undo"):
        talk.undo()


def test_undo_leaves_pins_rejections_and_the_weight_as_they_are(photos):
    talk = Dialogue(photos, START)
    talk.reject(best := talk.say("blue", weight=0)[0].id)
    talk.undo()
    assert best not in ids(hits := talk.say("blue", k=1))
    assert kinds(hits) == {"red/sea"}
    talk.pin([best])
    talk.undo()
    assert (talk.pinned, talk.export()["turns"][0]["sentence"]) == ([best], None)


def test_while_pinned_exactly_the_pinned_are_ranked(photos):
    talk, pins = Dialogue(photos, START), [START, "green/night-1.png", "blue/snow-2.png"]
    talk.pin(pins)
    assert ids(talk.say("blue")) == pins[:0:-1]
    talk.pick(pins[2])
    assert ids(Dialogue.resume(photos, talk.id).say("red")) == pins[:2]
    talk.unpin()
    assert len(talk.say("red")) == 12
    assert len(talk.export()["turns"]) == 2


def test_a_moved_photo_is_followed_and_a_deleted_one_is_missing(photos, folder):
    talk = Dialogue(photos, START)
    (folder / START).rename(folder / "moved.png")
    moved = folder.rename(folder.with_name("renamed"))
    assert Dialogue.resume(Collection.open(moved), talk.id).reference == "moved.png"
    (moved / "moved.png").unlink()
    resumed = Dialogue.resume(Collection.open(moved.rename(folder)), talk.id)
    assert resumed.reference is None
    assert resumed.say("blue")
    assert "missing" in resumed.notices[0]


def test_text_beyond_the_model_gets_a_notice_and_beyond_the_limit_is_refused(photos):
    talk = Dialogue(photos, START)
    assert kinds(talk.say("blue \ud83d " * 1400, k=2)) == {"blue/sea"}
    assert "cut" in talk.notices[0]
    with pytest.raises(CirplantError, match="may have 10,000 characters"):
        talk.say("blue " * 2001)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda talk: talk.pick("nothing.png"),
        lambda talk: talk.pin([START, "nothing.png"]),
        lambda talk: talk.pin([]),
        lambda talk: talk.say("red", k=0),
        lambda talk: talk.say("red", weight=2),
        lambda talk: Dialogue.resume(talk.collection, "guess"),
        lambda talk: Dialogue(talk.collection, Path("nothing.png")),
        lambda talk: Dialogue(talk.collection, composer="nothing"),
    ],
)
def test_a_mistake_is_an_error_and_changes_nothing(photos, mistake):
    talk = Dialogue(photos, START)
    talk.say("blue")
    before = talk.history.entries
    with pytest.raises(CirplantError):
        mistake(talk)
    assert Dialogue.resume(photos, talk.id).history.entries == talk.history.entries == before


@pytest.mark.usefixtures("folder")
def test_a_database_from_a_newer_version_is_left_alone(photos, home):
    home.mkdir(exist_ok=True)
    sqlite3.connect(home / "dialogues.sqlite").execute("PRAGMA user_version = 99")
    with pytest.raises(CirplantError, match="newer cirplant"):
        Dialogue(photos)


SAYINGS = ["blue", "no red", "snow instead of sea", "", "green, at night", "remove the sea"]


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.sampled_from([*SAYINGS, "pick", "pick", "undo", "pin", "unpin"]), max_size=12))
def test_any_dialogue_ranks_the_same_when_resumed(photos, steps):
    talk = Dialogue(photos, START)
    for step in steps:
        if step == "pick":
            talk.pick((talk.more(k=2) or talk.say(""))[0].id)
        elif step == "pin":
            talk.pin(photos.subset_around(talk.reference))
        elif step == "unpin":
            talk.unpin()
        elif step != "undo":
            talk.say(step)
        elif talk.history.head:
            talk.undo()
    hits = talk.say("yellow")
    assert talk.reference not in ids(hits)
    assert all(abs(hit.score) < 1e4 for hit in hits)
    assert Dialogue.resume(photos, talk.id).say("yellow") == hits


def make_sparse(folder):
    """Blotchy pictures, few of them close, so that the reference alone cannot carry a goal."""
    for number in range(240):
        (colour, top), (place, bottom) = (
            [*COLOURS.items()][number % 4],
            [*PLACES.items()][number % 3],
        )
        faint = [[(value + 256) // 3 for value in each] for each in (top, bottom)]
        (folder / colour).mkdir(parents=True, exist_ok=True)
        scene(*faint, number).save(folder / f"{colour}/{place}-{number}.png")
    return folder


@pytest.fixture(scope="module")
def sparse(open_shared):
    return open_shared(make_sparse)


def share(hits, word):
    return sum(word in hit.id for hit in hits) / len(hits)


def after_a_poor_pick(photos, first, **options):
    talk = Dialogue(photos, **options)
    talk.say(first, k=3)
    talk.pick("red/snow-0.png")
    return talk


@pytest.mark.parametrize("composer", ["blend", "relative"])
def test_what_was_said_is_remembered_unless_memory_is_off(sparse, composer):
    on, off = (
        after_a_poor_pick(sparse, "blue", composer=composer, memory=m) for m in (True, False)
    )
    assert share(on.say("night"), "blue/night") > 0.6
    assert share(off.say("night"), "blue") < 0.3


def test_a_change_of_mind_lets_go(sparse):
    assert share(after_a_poor_pick(sparse, "blue").say("make it green"), "green") > 0.9


def test_a_dropped_chip_no_longer_counts(sparse):
    talk = after_a_poor_pick(sparse, "blue")
    for chip in talk.chips:
        talk.drop(chip)
    assert talk.say("night") == after_a_poor_pick(sparse, "blue", memory=False).say("night")


def test_a_removal_holds_on_later_turns(sparse):
    talk = Dialogue(sparse, "red/snow-0.png")
    hits = talk.say("no red")
    assert share(hits, "red") <= 0.25 < 0.5 < share(hits, "snow")
    talk.pick("red/snow-12.png")
    assert share(talk.say("night", k=6), "red") == 0
    talk.drop("remove:red")
    assert share(talk.say("night", k=6), "red") >= 0.5


def test_rewording_and_going_back_reject_nothing(sparse):
    direct, roundabout = Dialogue(sparse), Dialogue(sparse)
    roundabout.pick(roundabout.say("blue night")[0].id)
    roundabout.undo()
    roundabout.say("night", reword=True)
    for talk in (direct, roundabout):
        talk.pick(talk.say("blue", reword=True)[0].id)
    assert direct.say("night") == roundabout.say("night")


def test_not_this_leaves_a_picture_out(photos):
    talk = Dialogue(photos, START)
    talk.reject(best := talk.say("blue")[0].id)
    assert best not in ids(talk.say("blue", k=40))


@pytest.mark.parametrize(("composer", "passes"), [("blend", 1), ("relative", 2)])
def test_a_turn_costs_few_passes_of_the_text_encoder(tmp_path, composer, passes):
    sparse = Collection.open(make_sparse(tmp_path / "p"))  # Its encoder has read nothing yet.
    talk = Dialogue(sparse, "red/snow-0.png", composer=composer)
    talk.composer.warm_up(talk.composer.features_of(sparse))
    sparse.encoder.text_passes = 0
    for turn, sentence in enumerate(["blue", "no snow", "sea instead of night", "green"], 1):
        talk.pick(talk.say(sentence)[0].id)
        assert sparse.encoder.text_passes <= passes * turn
