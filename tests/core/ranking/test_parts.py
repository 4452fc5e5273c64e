"""Ranking by the pictures' parts, on a stand-in encoder that sees a spot of colour."""

from dataclasses import replace

import pytest

from cirplant_core import Collection, Dialogue, Searcher
from cirplant_core.composers import open_composer
from cirplant_core.ranking import Ranker, Request, Scope, Turn
from tests.support import fakes
from tests.support.fakes import SPOTS, make_spotted_photos


def ids(hits):
    return [hit.id for hit in hits]


def test_a_small_thing_is_found_by_its_part(spotted):
    reds = {name for name in spotted.ids if name.startswith("red")}
    assert set(ids(Searcher(spotted).search(None, "red", k=len(reds)))) == reds

    composer = open_composer()
    without_parts = replace(composer.features_of(spotted), parts=None)
    ranker = Ranker(composer, without_parts, Request(Turn(None, "red")))
    assert set(ids(ranker.rank(Scope(), len(reds)).hits)) != reds


@pytest.mark.parametrize("side", ["left", "right", "top", "bottom"])
def test_a_side_picks_the_picture_with_the_thing_there(spotted, side):
    preposition = "on" if side in ("left", "right") else "at"
    best = Dialogue(spotted).say(f"red {preposition} the {side}")[0]
    assert best.id == f"red-{side}.png"


def test_a_later_side_replaces_an_earlier_one(spotted):
    talk = Dialogue(spotted)
    talk.say("red on the left")
    assert talk.say("on the right")[0].id == "red-right.png"
    assert "left" not in " ".join(chip.text for chip in talk.chips)


def test_two_things_keep_their_own_sides(spotted):
    talk = Dialogue(spotted)
    talk.say("a man on the left")
    talk.say("and a dog on the right")
    assert {"on the left", "on the right"} <= {chip.text for chip in talk.chips}
    talk.say("with the dog at the top")
    talk.say("and the dog at the bottom")
    sides = {chip.text for chip in talk.chips if "the" in chip.text.split()[1:2]}
    assert {"on the left", "at the bottom"} <= sides
    assert "at the top" not in sides


def test_a_side_still_counts_after_a_pick(spotted):
    talk = Dialogue(spotted)
    talk.say("red on the left")
    talk.pick("plain-0.png")
    left = talk.explain("red-left.png").terms["earlier side"]
    assert left > 0 > talk.explain("red-right.png").terms["earlier side"]


def test_a_removal_sees_a_small_thing(spotted):
    found = ids(Dialogue(spotted, "red-left.png").say("no red", k=len(spotted)))
    assert set(found[-3:]) == {"red-right.png", "red-top.png", "red-bottom.png"}


@pytest.mark.parametrize("is_upload", [False, True])
def test_a_marked_part_finds_its_like_anywhere_in_a_picture(spotted, is_upload):
    talk = Dialogue(
        spotted, fakes.spotted("blue", SPOTS["left"], 99) if is_upload else "blue-left.png"
    )
    talk.point(SPOTS["left"])
    assert all(name.startswith("blue") for name in talk.shown(3))


def test_a_model_with_no_parts_ranks_by_none(tmp_path):
    photos = Collection.open(make_spotted_photos(tmp_path / "photos"))
    why = Searcher(photos).explain(None, "red on the left", "red-left.png")
    assert not {"detail", "side"} & why.terms.keys()
    assert all(reason.box is None for reason in why.reasons)
