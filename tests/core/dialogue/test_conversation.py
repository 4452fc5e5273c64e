"""Talking on, with or without a pick, and the chips as the one state."""

import random
from contextlib import suppress

import pytest

from cirplant_core import CirplantError, Collection, Dialogue, Searcher
from cirplant_core.dialogue import Goal, moves
from cirplant_core.dialogue.history import History
from cirplant_core.dialogue.search import GoalSearch, Results
from tests.core.dialogue.test_dialogue import START, ids, kinds, share, sparse  # noqa: F401
from tests.support.fakes import COLOURS, PLACES, make_photos, scene
from tests.support.labelled import make_labelled
from tests.support.library import make_library


@pytest.fixture(scope="module")
def photos(open_shared):
    return open_shared(make_photos)


@pytest.fixture(scope="module")
def library(open_shared):
    return open_shared(make_library)


def chips(talk):
    return [str(chip) for chip in talk.chips]


@pytest.fixture
def talk(photos):
    """The files are named after what they show, so their labels are off."""
    return Dialogue(photos, dates_and_places=False)


def test_a_follow_up_and_a_correction_rank_as_the_wish_spelt_out(talk, photos):
    searcher = Searcher(photos)
    searcher.reads_filters = False
    talk.say("a mug in the snow")
    assert talk.say("a blue one") == searcher.search(None, "a blue mug in the snow")
    assert talk.say("no, I meant red") == searcher.search(None, "a red mug in the snow")
    assert [(chip.kind, chip.text) for chip in talk.chips] == [
        ("want", "a red mug"),
        ("want", "in the snow"),
    ]
    turns = talk.export()["turns"]
    assert [turn["sentence"] for turn in turns][1:] == ["a blue one", "no, I meant red"]
    assert [turn.get("goal") for turn in turns][::2] == [None, "a red mug in the snow"]


def test_rewording_replaces_the_last_sentence_alone(talk):
    talk.say("a mug")
    talk.say("in the snow")
    talk.say("at night", reword=True)
    assert chips(talk) == ["a mug", "at night"]
    talk.undo()
    assert chips(talk) == ["a mug"]


def test_a_removed_chip_stays_removed_through_a_rewording(talk):
    talk.say("a mug, no red")
    talk.say("in the snow")
    talk.drop("remove:red")
    talk.say("at night", reword=True)
    assert chips(talk) == ["a mug", "at night"]


def test_a_chip_is_dropped_by_itself_or_its_key_and_undo_brings_it_back(talk):
    before = talk.say("blue, in the snow", k=3)
    for given in (talk.chips[0], talk.chips[0].key):
        assert kinds(talk.drop(given, k=12)) == {f"{colour}/snow" for colour in COLOURS}
        talk.undo()
        assert talk.shown(3) == ids(before)
    for wrong in ("change:nothing", 3, None):
        with pytest.raises(CirplantError, match="chip"):
            talk.drop(wrong)


@pytest.mark.parametrize("sentence", ["like 3 but at night", "the third one, at night"])
def test_a_named_result_gives_the_page_that_a_click_would(photos, sentence):
    clicking, typing = Dialogue(photos), Dialogue(photos)
    third = clicking.say("green")[2].id
    clicking.pick(third)
    typing.say("green")
    assert typing.say(sentence) == clicking.say("at night")
    assert typing.reference == third
    typing.undo()
    assert (typing.reference, typing.export()["turns"][-1]["sentence"]) == (None, "green")


def test_a_reworded_sentence_s_numbers_mean_what_they_did(talk):
    shown = ids(talk.say("green"))
    talk.say("like 3 but at night")
    talk.say("like 7 but in the snow", reword=True)
    assert talk.reference == shown[6]


def test_a_number_that_is_not_on_show_changes_nothing(talk):
    talk.say("green", k=4)
    with pytest.raises(CirplantError, match=r"no result 9\. They run from 1 to 4"):
        talk.say("like 9")
    assert chips(talk) == ["green"]


def test_commands_do_what_the_buttons_do(talk):
    first = ids(talk.say("green", k=3))
    assert set(ids(talk.say("more like these", k=3))).isdisjoint(first)
    assert first[1] not in ids(talk.say("not 2", k=20))
    assert first[0] not in ids(talk.say("not this one", k=20))
    assert [chip.kind for chip in talk.chips] == ["want", "unlike", "unlike"]
    talk.say("go back")
    assert ids(talk.say("go back", k=3)) == first
    assert set(ids(talk.say("none of these", k=3))).isdisjoint(first)
    assert chips(talk) == ["green"]
    assert talk.say("start over") == talk.chips == []


def test_not_this_one_straight_after_a_pick_is_about_the_pick(talk):
    picked = talk.say("green")[4].id
    talk.pick(picked)
    assert picked not in ids(talk.say("no, not this one", k=40))
    assert talk.reference is None


def test_a_second_picture_joins_the_goal(photos):
    talk = Dialogue(photos, "red/sea-0.png")
    hits = talk.like("blue/night-0.png", k=4)
    assert kinds(hits) <= {"red/night", "blue/sea"}
    assert [chip.kind for chip in talk.chips] == ["like"]
    assert "blue/night-0.png" not in talk.shown(40)
    assert kinds(talk.drop(talk.chips[0], k=2)) == {"red/sea"}
    with pytest.raises(CirplantError, match="reference already"):
        talk.like("red/sea-0.png")


def test_between_two_results_is_a_pick_and_a_second_picture(photos):
    clicking, typing = Dialogue(photos), Dialogue(photos)
    shown = ids(clicking.say("green"))
    clicking.pick(shown[1])
    typing.say("green")
    assert typing.say("between 2 and 5") == clicking.like(shown[4])


def test_straight_after_a_pick_every_chip_counts(sparse):  # noqa: F811
    talk = Dialogue(sparse, dates_and_places=False)
    talk.say("night, no red")
    talk.pick("red/snow-0.png")
    with_both = talk.shown()
    with_night = ids(talk.drop("remove:red"))
    alone = ids(talk.drop("change:night"))

    def count(word, names):
        return sum(word in name for name in names)

    assert count("red/", with_both) < count("red/", with_night)
    assert count("night", with_night) > count("night", alone)


def test_an_upload_starts_a_new_subject(talk):
    talk.say("green, in the snow, no red")
    upload = talk.admit(scene(COLOURS["red"], PLACES["sea"]))
    talk.apply(moves.Pick(picture=upload))
    assert chips(talk) == []
    assert kinds(talk.say("at night", k=3)) == {"red/night"}


def test_editing_a_chip_leaves_the_others_and_the_filters(library):
    talk = Dialogue(library)
    talk.say("red, a tower in Paris")
    talk.apply(moves.Edit(key="change:red", role="remove", text="red"))
    assert {"Paris", "no red", "a tower"} <= set(chips(talk))
    talk.say("at night")
    assert {"Paris", "no red", "at night"} <= set(chips(talk))


def test_people_dates_and_places_hold_without_a_pick(tmp_path):
    talk = Dialogue(Collection.open(make_labelled(tmp_path / "p")))
    talk.say("Marta")
    talk.say("in 2019")
    assert set(ids(talk.say("blue"))[:2]) == {"2019/b.jpg", "2019/d.jpg"}
    assert {"Marta Kowalska", "2019", "blue"} <= set(chips(talk))
    talk.say("no, in 2020")
    assert {"Marta Kowalska", "2020", "blue"} <= set(chips(talk))
    assert "2019" not in chips(talk)


def test_dates_and_places_stay_off_when_a_dialogue_is_resumed(library):
    talk = Dialogue.resume(library, Dialogue(library, dates_and_places=False).id)
    assert len(talk.say("in Rome")) == len(library)


SENTENCES = [
    *("a red mug", "a blue one", "no, green", "in the snow", "at night", "no sea", "in Paris"),
    *("in 2019", "a vase instead", "a dog on a beach", "like 2 but yellow", "not 1", "go back"),
    *("between 1 and 3", "none of these", "same place, no red", "start over"),
]


def any_move(talk, rng, going_back):
    """`going_back` weighs the moves that return to an earlier turn."""
    picture = talk.pictures.picture(rng.choice(talk.collection.ids))
    key = rng.choice([chip.key for chip in talk.chips] or ["none"])
    options = {
        moves.Say(sentence=rng.choice(SENTENCES), reword=rng.random() < 0.2): 12,
        moves.Pick(picture=picture): 3,
        moves.Like(picture=picture): 1,
        moves.Reject(picture=picture): 0.5,
        moves.Tap(phrase=rng.choice(["hat", "green", "snow"])): 2,
        moves.Decline(): 0.5,
        moves.Drop(key=key): 3,
        moves.Edit(key=key, role=rng.choice(["change", "remove"]), text="yellow"): 1,
        moves.Point(box=(0, 0, 1, 0.5)): 0.5,
        moves.Go(step=rng.randrange(len(talk.history.steps))): going_back,
        talk.pin_of(talk.collection.ids[:4]): 0.3,
        moves.Pin(pictures=()): 1,
        moves.Configure(memory=rng.random() < 0.8): 1,
        moves.Configure(place=rng.choice(["", "", "Rome"])): 0.5,
        moves.TakeBack(): going_back,
        moves.Undo(): 2 * going_back,
        moves.Redo(): 1,
    }
    return rng.choices(list(options), list(options.values()))[0]


@pytest.mark.parametrize("seed", range(6))
def test_after_any_moves_the_results_are_a_fresh_ranking_of_the_goal_on_show(library, seed):
    check_random_dialogue(library, seed, going_back=1)


@pytest.mark.parametrize("seed", [6, 7])
def test_the_same_holds_once_a_dialogue_is_long_enough_for_wishes_to_fade(library, seed):
    assert check_random_dialogue(library, seed, going_back=0.1) > 16


def check_random_dialogue(library, seed, going_back):
    """Check the page after each random move, and return the most turns that led to one goal."""
    most_turns = 0
    rng = random.Random(seed)
    talk = Dialogue(library, "rome.jpg")
    compared = 0
    for _ in range(60):
        with suppress(CirplantError):  # Such as nothing to undo.
            talk.apply(any_move(talk, rng, going_back))
        page = talk.apply()
        goal = page.goal
        most_turns = max(most_turns, goal.turn)
        assert {chip.key for chip in page.chips} <= {chip.key for chip in goal.chips}
        assert all(c.role == "keep" for c in goal.chips if c.key not in {d.key for d in page.chips})

        # Nothing comes along but the reference, the chips, and what was shown and picked.
        on_show = Goal(
            goal.reference,
            said=tuple(chip for chip in goal.chips if chip.kind != "unlike"),
            rejected=tuple(chip for chip in goal.chips if chip.kind == "unlike"),
            round=goal.round,
            pins=goal.pins,
        )
        behaviour = talk.history.behaviour
        fresh = GoalSearch(on_show, behaviour, Searcher(library), talk.pictures, talk.upload)
        expected = fresh.extend(Results(), 12)
        assert (page.results.pictures, page.results.scores) == (expected.pictures, expected.scores)
        compared += len(expected.pictures) > 1

        replayed = History(Dialogue.resume(library, talk.id).history.entries)
        assert (replayed.goal, replayed.behaviour) == (talk.history.goal, behaviour)
        shared = talk.history.only_the_path()
        assert [c.key for c in shared.goal.chips] == [c.key for c in talk.history.goal.chips]
        assert not shared.can_redo
        assert shared.other_branches() == []
    assert compared > 20
    return most_turns
