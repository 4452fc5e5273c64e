"""Old migrations are never edited: they still make the tables that earlier releases made."""

import sqlite3
import zipfile
from contextlib import closing

import psycopg
import pytest

from cirplant_core.dialogue import migrations as dialogues
from cirplant_core.storage.database import Database, Schema, servers
from cirplant_core.study import files as study_files
from cirplant_core.study import ledger
from tests.support.servers import ROOT

FIXTURES = ROOT / "tests/fixtures"
# A log is replayed over a new file when its own is lost, so the pages must be the same too.
SQLITE_SHAPE = (
    "SELECT type, tbl_name, rootpage, sql LIKE '%AUTOINCREMENT%' FROM sqlite_master",
    'SELECT t.name, c.name, c.type, c."notnull" OR c.pk, c.dflt_value, c.pk '
    "FROM sqlite_master t, pragma_table_info(t.name) c",
    'SELECT t.name, k."table", k."from", k.on_delete '
    "FROM sqlite_master t, pragma_foreign_key_list(t.name) k",
    'SELECT t.name, i.name, i."unique", i.partial, c.name '
    "FROM sqlite_master t, pragma_index_list(t.name) i, pragma_index_info(i.name) c",
)
POSTGRES_SHAPE = (
    "SELECT table_name, column_name, ordinal_position, data_type, collation_name, is_nullable, "
    "column_default, identity_generation FROM information_schema.columns WHERE table_schema = '{}'",
    "SELECT indexdef FROM pg_indexes WHERE schemaname = '{}'",
    "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint "
    "WHERE connamespace = '{}'::regnamespace",
)


@pytest.mark.parametrize(
    ("home_then", "file", "migrations"),
    [
        ("home-v1.zip", "dialogues.sqlite", dialogues.MIGRATIONS[:1]),
        ("home-v3.zip", "dialogues.sqlite", dialogues.MIGRATIONS[:3]),
        ("home-v1.zip", "studies/pilot/progress.sqlite", ledger.MIGRATIONS[:1]),
    ],
)
def test_in_sqlite(home_then, file, migrations, tmp_path):
    def shape(path):
        with closing(sqlite3.connect(path)) as connection:
            return [connection.execute(query).fetchall() for query in SQLITE_SHAPE]

    released = zipfile.ZipFile(FIXTURES / home_then).extract(f"home/{file}", tmp_path)
    Database(tmp_path / "new.sqlite", migrations)
    assert shape(tmp_path / "new.sqlite") == shape(released)


@pytest.mark.slow
def test_in_postgres(postgres, database):
    def shape(schema):
        found = (postgres.run(query.format(schema), database) for query in POSTGRES_SHAPE)
        return sorted(str(row).replace(f"{schema}.", "") for rows in found for row in rows)

    url = postgres.url(database)
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(zipfile.ZipFile(FIXTURES / "home-v3.zip").read("dump.sql"))
    ((pilot,),) = postgres.run("SELECT ledger FROM cirplant_studies.studies", database)
    for released, migrations in {
        "cirplant_dialogues": dialogues.MIGRATIONS[:3],
        "cirplant_servers": servers.MIGRATIONS[:1],
        "cirplant_studies": study_files.MIGRATIONS[:1],
        pilot: ledger.MIGRATIONS[:1],
    }.items():
        Database(Schema(url, f"new_{released}"), migrations)
        assert shape(f"new_{released}") == shape(released) != []
