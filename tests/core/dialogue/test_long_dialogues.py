"""A long dialogue is not gone over again on each turn, and still means the same."""

import sqlite3
from contextlib import closing
from unittest import mock

from cirplant_core import Dialogue
from cirplant_core.dialogue import history, moves, shortlist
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


def test_a_turn_reads_as_much_of_a_long_dialogue_as_of_a_short_one(photos):
    def work_after(turns):
        view = talked(client := client_for(photos), turns)
        parse = mock.patch.object(
            moves.LogEntry, "model_validate_json", wraps=moves.LogEntry.model_validate_json
        )
        with parse as parsed, mock.patch.object(history, "advance", wraps=history.advance) as read:
            act(client, view, "say", text="green")
        return parsed.call_count, read.call_count

    assert work_after(12) == work_after(24) > (0, 0)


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
    with mock.patch.object(shortlist, "current_id", side_effect=AssertionError):
        stars.remove("rome.jpg")
    assert {*library.ids} - {*stars.listing().ids} == {"rome.jpg"}
