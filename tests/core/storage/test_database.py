"""PostgreSQL itself: migrations, an outage, and what SQLite would have let by."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from PIL import Image
from sqlalchemy import Column, MetaData, Table

from cirplant_core import CirplantError, Collection, Dialogue, Study
from cirplant_core.dialogue import migrations as dialogue_migrations
from cirplant_core.errors import DatabaseUnavailable
from cirplant_core.storage import database_url
from cirplant_core.storage.database import TEXT, Database, Schema, create_tables
from cirplant_core.study import ledger
from cirplant_core.study.registry import StudyRegistry
from tests.core.images.test_images import encoded
from tests.core.study.test_study import judge
from tests.support.postgres import on_both_databases
from tests.support.web import act, begin, client_for

slow = pytest.mark.slow
SECRET = {"x-secret": "open%20sesame"}


@slow
@pytest.mark.parametrize("migrations", [dialogue_migrations.MIGRATIONS, ledger.MIGRATIONS])
def test_servers_that_start_at_once_migrate_once_to_sqlite_s_tables(
    migrations, postgres, database, tmp_path
):
    # Each has connections of its own, as another process would.
    places = [Schema(f"{postgres.url(database)}?application_name={n}", "ours") for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        for known in range(1, len(migrations) + 1):  # A new database, then each upgrade.
            list(pool.map(Database, places, [migrations[:known]] * 6))
    Database(tmp_path / "ours.sqlite", migrations)
    with closing(sqlite3.connect(tmp_path / "ours.sqlite")) as file:
        expected = file.execute(
            "SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND t.name != 'sqlite_sequence'"
        ).fetchall()
    found = postgres.run(
        "SELECT table_name, column_name, data_type FROM information_schema.columns "
        "WHERE table_schema = 'ours' AND table_name != 'version'",
        database,
    )
    types = {"bigint": "INTEGER", "double precision": "REAL", "bytea": "BLOB", "text": "TEXT"}
    assert sorted((table, name, types[kind]) for table, name, kind in found) == sorted(expected)


@on_both_databases
def test_a_failed_migration_changes_nothing_and_a_newer_database_is_refused(tmp_path):
    url = database_url()
    place = Schema(url, "ours") if url else tmp_path / "ours.sqlite"
    first, second = (create_tables(Table(name, MetaData(), Column("a", TEXT))) for name in "ab")
    Database(place, [first])
    with pytest.raises(ZeroDivisionError):
        Database(place, [first, lambda connection: second(connection) or 1 / 0])
    Database(place, [first, second])
    with pytest.raises(CirplantError, match="newer cirplant"):
        Database(place, [first])


@slow
def test_an_outage_is_a_503_that_loses_nothing_and_ends_by_itself(postgres, database, cirr, caplog):
    study = Study.create("pilot", dataset=cirr, pairs=6, checks=0)
    client = client_for(Collection.open(cirr), public=True, wiped=True)
    view = begin(client, None)
    arrival = {"participant": "p", "consent": True}
    state = client.post("/api/judge/state?study=pilot", json=arrival).json()
    assert state["stage"] == "trial"
    first = {"token": state["token"], "position": 1}
    second = first | {"token": state["ahead"]}
    client.post("/api/judge/answer?study=pilot", json=first).raise_for_status()

    def requests():
        return [
            client.post("/api/judge/answer?study=pilot", json=second),
            client.get(f"/api/judge/picture/{state['token']}/0?study=pilot"),
            client.get("/api/results?study=pilot", headers=SECRET),
            client.get(f"/api/dialogues/{view['id']}"),
            client.post("/api/dialogues", json={}),
            client.get("/api/pairs"),
            client.get("/api/shortlist"),
        ]

    postgres.stop()
    for response in requests():
        assert (response.status_code, response.json()["error"]) == (503, str(DatabaseUnavailable()))
    assert client.get("/judge").status_code == 200
    postgres.start()
    assert len(study.ledger.answers()) == 1  # Though this server's own default is not to wait.
    assert {response.status_code for response in requests()} == {200}
    assert len(study.ledger.answers()) == 2
    said = [record.getMessage().partition(":")[0] for record in caplog.records]
    assert said == ["The database is not answering", "The database is answering again."]


@slow
def test_an_outage_does_not_unhide_an_open_study_s_pairs(postgres, database, cirr, monkeypatch):
    asked = Study.create("pilot", dataset=cirr, pairs=1).design.items[0].as_pair()
    registry = StudyRegistry()
    files = type(Study.open("pilot").files)
    with monkeypatch.context() as patch, pytest.raises(DatabaseUnavailable):
        design = files.design
        patch.setattr(files, "design", lambda self: postgres.stop() or design(self))
        registry.secrets()
    postgres.start()
    assert registry.secrets()(asked)


@slow
def test_a_database_that_only_reads_is_unavailable_until_it_writes(postgres, database, photos):
    talk = Dialogue(photos, "red/sea-0.png")
    postgres.run(f"ALTER DATABASE {database} SET default_transaction_read_only = on")
    postgres.run(
        "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE usename = 'app'"
    )
    with pytest.raises(DatabaseUnavailable):
        talk.say("blue")
    postgres.run(f"ALTER DATABASE {database} RESET default_transaction_read_only")
    assert talk.say("blue")


@slow
def test_writers_on_several_servers_do_not_overfill_a_pair(postgres, database, cirr, monkeypatch):
    Study.create("pilot", dataset=cirr, pairs=6, judges=2, checks=0)
    servers = []
    for number in range(8):
        url = f"{postgres.url(database)}?application_name={number}"
        monkeypatch.setenv("CIRPLANT_DATABASE_URL", url)
        servers.append(Study.open("pilot"))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(judge, servers, "abcdefgh"))
    report = servers[0].report()
    assert (report.coverage, report.surplus) == ([0, 0, 6], 0)


@slow
def test_a_withdrawal_leaves_no_row_with_the_id(postgres, database, cirr, cli):
    study = Study.create("pilot", dataset=cirr, pairs=2)
    judge(study, "remorseful"), judge(study, "other")
    assert "in the database" in cli("study", "withdraw", "pilot", "remorseful").out
    ((ledger,),) = postgres.run("SELECT ledger FROM cirplant_studies.studies", database)
    everything = "SELECT schema_to_xml('{}', false, false, '')"
    ((rows,),) = postgres.run(everything.format(ledger), database)
    assert ("other" in rows, "remorseful" in rows) == (True, False)


@on_both_databases
def test_odd_text_and_large_numbers_get_an_ordinary_answer(cirr):
    Study.create("pilot", dataset=cirr, pairs=2)
    client = client_for(Collection.open(cirr), public=True)
    arrival = {"participant": "'; %s ü", "consent": True, "session_id": "a\0b"}
    answer = {"token": "a\0b", "position": 1}
    statuses = [
        client.post("/api/judge/state?study=pilot", json=arrival),
        client.post("/api/judge/answer?study=pilot", json=answer),
        client.post(
            "/api/results/withdraw?study=pilot", json={"participant": "\0"}, headers=SECRET
        ),
        client.get("/api/dialogues/a%00b"),
        client.get("/api/shortlist/zip?visitor=%00"),
        client.delete(f"/api/pairs/{2**63 - 1}"),
    ]
    assert [each.status_code for each in statuses] == [200, 400, 400, 404, 400, 200]
    assert act(client, begin(client, None), "say", text="青い \0 sea")["count"]


@on_both_databases
def test_a_visitor_s_upload_comes_back_and_goes_with_its_dialogue(photos):
    client = client_for(photos, public=True, stored=1)
    view = client.post("/api/uploads", content=encoded(Image.new("RGB", (64, 64)), "PNG")).json()
    assert client.get(f"/{view['reference']['image']}").content.startswith(b"\xff\xd8")
    begin(client)
    assert client.get(f"/{view['reference']['image']}").status_code == 404


@slow
def test_a_restart_between_two_requests_goes_unnoticed(postgres, database, cirr):
    study = Study.create("pilot", dataset=cirr, pairs=2)
    for use in (study.report, lambda: study.next_trial("p"), lambda: Study.open("pilot")):
        postgres.stop()
        postgres.start()
        assert use()
