"""A long dialogue is not gone over again on each turn, and still means the same."""

import sqlite3
from contextlib import closing
from unittest import mock

from cirplant_core import Dialogue
from cirplant_core.dialogue import shortlist
from cirplant_core.dialogue.store import Visitor
from tests.support.library import put
from tests.support.web import act, begin, client_for

SENTENCES = ["red", "no snow", "snow"]


def talked(client, turns):
    view = begin(client)
    for turn in range(turns):
        view = act(client, view, "say", text=SENTENCES[turn % 3])
        view = act(client, view, "pick", text=view["results"][0]["id"])
    return view


def test_a_turn_neither_reads_nor_replays_the_earlier_turns(photos, home):
    client = client_for(photos)
    view = talked(client, 3)
    with closing(sqlite3.connect(home / "dialogues.sqlite")) as database, database:
        (id,) = database.execute("SELECT id FROM dialogues").fetchone()
        before = Dialogue.resume(photos, id).history
        # These would be refused if they were read again.
        last = len(before.entries) - 1
        database.execute("UPDATE entries SET entry = '{' WHERE number < ?", [last])
    assert act(client, view, "say", text="green")["results"]
    after = Dialogue.resume(photos, id).history
    assert len(after.steps) == len(before.steps) + 1
    assert all(old is new for old, new in zip(before.steps, after.steps, strict=False))


def test_every_turn_of_a_long_trail_can_be_reached(photos):
    last = talked(client := client_for(photos), 35)
    assert (len(last["trail"]), last["latest"]) == (30, None)
    early = act(client, last, "go", number=last["earlier"])
    assert (len(early["trail"]), early["earlier"]) == (6, None)
    assert early["later"] == last["trail"]
    first = act(client, early, "go", number=1)
    assert (len(first["later"]), first["latest"]) == (30, last["step"])


def test_a_backup_that_is_restored_under_a_running_program_is_what_counts(photos, home):
    talk = Dialogue(photos, "red/sea-0.png")
    talk.say("blue")
    with closing(sqlite3.connect(home / "dialogues.sqlite")) as live:
        live.backup(backup := sqlite3.connect(":memory:"))
        talk.pick("blue/sea-0.png")
        assert Dialogue.resume(photos, talk.id).reference == "blue/sea-0.png"
        backup.backup(live)
    assert Dialogue.resume(photos, talk.id).reference == "red/sea-0.png"


def test_a_star_looks_at_no_other_and_comes_off_a_picture_that_was_edited(library):
    stars = shortlist.Shortlist(library, Visitor(""))
    for name in library.ids:
        stars.add(name)
    put(library.root / "rome.jpg", "blue", "night", "2020:02:29 09:00:00")  # Without its position.
    library.refresh()
    assert stars.listing().edited
    with mock.patch.object(library, "follow", side_effect=AssertionError):
        stars.remove("rome.jpg")
    assert {*library.ids} - {*stars.listing().ids} == {"rome.jpg"}
