"""Dialogues amid other writers, a changing collection, damage and a stop."""

import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cirplant_core import CirplantError, Collection, Dialogue
from tests.core.composers.test_composers import Adding
from tests.core.dialogue.test_dialogue import START
from tests.core.dialogue.test_undo import shown, walk
from tests.support.postgres import on_both_databases
from tests.support.servers import ROOT, until
from tests.support.web import act, begin, client_for


@on_both_databases
def test_a_pin_made_during_a_search_stays_and_counts(photos):
    pins, began, go_on = ["red/snow-0.png", "blue/snow-0.png"], threading.Event(), threading.Event()

    class Slow(Adding):
        def compose(self, references, sentences):
            began.set()
            go_on.wait(60)
            return super().compose(references, sentences)

    talk = Dialogue(photos, START, composer=Slow())
    with ThreadPoolExecutor(1) as pool:
        search = pool.submit(talk.say, "blue")
        began.wait(60)
        Dialogue.resume(photos, talk.id, composer="blend").pin(pins)
        go_on.set()
    assert ([hit.id for hit in search.result()], talk.pinned) == (pins[::-1], pins)


@pytest.mark.slow
@on_both_databases
def test_two_processes_keep_every_pick(photos, folder):
    talk = Dialogue(photos, START)
    code = (
        "import sys; from tests.support import fakes; fakes.register()\n"
        "from cirplant_core import Collection, Dialogue\n"
        "talk = Dialogue.resume(Collection.open(sys.argv[1]), sys.argv[2]); print(flush=True)\n"
        "input(); [talk.pick(sys.argv[3]) for _ in range(50)]"
    )
    names, pipes = photos.ids[:2], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    both = [
        subprocess.Popen([sys.executable, "-c", code, folder, talk.id, name], cwd=ROOT, **pipes)
        for name in names
    ]
    for process in both:
        process.stdout.readline()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda process: process.communicate(b"\n"), both))
    picks = [turn["pick"] for turn in Dialogue.resume(photos, talk.id).export()["turns"]]
    assert sorted(picks) == sorted(names * 50)


@pytest.mark.parametrize("damage", ["'{'", "x'ff00'", "replace(entry, '\"step\":0', '\"step\":9')"])
def test_a_damaged_dialogue_is_named_and_harms_no_other(photos, home, damage):
    client = client_for(photos)
    broken, other = walk(client, "blue"), walk(client, "green")
    with sqlite3.connect(home / "dialogues.sqlite") as database:
        database.execute(f"UPDATE entries SET entry = {damage} WHERE dialogue = ?", [broken["id"]])
        database.execute("UPDATE results SET results = 'junk'")
    assert "is damaged" in client.get(f"/api/dialogues/{broken['id']}").json()["error"]
    with pytest.raises(CirplantError, match="is damaged"):
        Dialogue.resume(photos, broken["id"])
    assert client.get(f"/api/dialogues/{other['id']}").json() == other


def test_results_say_that_they_are_partial_and_then_catch_up(folder):
    gates = [threading.Event(), threading.Event()]
    photos = Collection.open(folder, progress=lambda now: gates[now.done > 0].wait(60), wait=False)
    client = client_for(photos)
    view = act(client, begin(client, None), "say", text="yellow")
    assert (view["count"], "partial" in view["notices"][0]) == (0, True)
    gates[0].set()
    until(lambda: len(photos))
    view = client.get(f"/api/dialogues/{view['id']}").json()
    assert (view["count"], "16 pictures done" in view["notices"][0]) == (12, True)
    gates[1].set()
    photos.wait()
    view = client.get(f"/api/dialogues/{view['id']}").json()
    assert (shown(view)[0][:7], view["notices"]) == ("yellow/", [])


def test_a_server_follows_what_another_process_indexes(photos, folder):
    client = client_for(photos, dates_and_places=False)  # The folder "blue" is no label then.
    view = walk(client, "blue")
    (folder / shown(view)[0]).rename(folder / "renamed.png")
    Collection.open(folder)
    assert shown(client.get(f"/api/dialogues/{view['id']}").json())[0] == "renamed.png"

    shutil.rmtree(folder / "green")
    Collection.open(folder)
    assert client.get("/api/browse").json()["total"] == 27
    after = client.get(f"/api/dialogues/{view['id']}").json()
    assert (after["count"], after["has_more"]) == (12, True)
    # Scores are relative to the collection, so with a quarter gone, near ties may change places.
    assert shown(after) == shown(walk(client, "blue"))
    assert "renamed.png" in shown(after)[:2]
    assert act(client, after, "say", text="green")["count"] == 12


@pytest.mark.slow
def test_after_sigterm_the_main_file_alone_holds_the_dialogues(serve, folder, home, tmp_path):
    server = serve("serve", folder).indexed()
    view = act(server.http, begin(server.http), "say", text="blue")
    server.stop()
    backup = shutil.copy(home / "dialogues.sqlite", tmp_path)
    for path in home.glob("dialogues.sqlite*"):
        path.unlink()
    shutil.copy(backup, home)
    assert Dialogue.resume(Collection.open(folder), view["id"]).export()["turns"][0]["sentence"]


def test_an_emptied_file_of_dialogues_is_refused_and_recovered_from_its_log(
    photos, home, tmp_path, monkeypatch
):
    talk = Dialogue(photos, START)
    talk.say("blue")
    killed = shutil.copytree(home, tmp_path / "killed")
    (killed / "dialogues.sqlite").write_bytes(b"")
    monkeypatch.setenv("CIRPLANT_HOME", str(killed))
    with pytest.raises(CirplantError, match=r"dialogues\.recovered\.sqlite"):
        Dialogue.resume(photos, talk.id)
    (killed / "dialogues.sqlite-wal").unlink()
    (killed / "dialogues.recovered.sqlite").replace(killed / "dialogues.sqlite")
    assert Dialogue.resume(photos, talk.id).export() == talk.export()
