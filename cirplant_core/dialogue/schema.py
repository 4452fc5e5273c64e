"""The tables of dialogues, pairs and stars, and the migrations that lead to them."""

import json
import sqlite3
from typing import Any

from sqlalchemy import BigInteger, Column, Double, LargeBinary, MetaData, Table, Text

from ..database import Migration

_metadata = MetaData()
dialogues = Table(
    "dialogues",
    _metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text),
    Column("expires", Double),
    Column("version", BigInteger),  # Counts the writes, so that a stale one can be refused.
    Column("unconverted", Text),  # A format 1 tree that was too damaged to convert, or "".
)
entries = Table(
    "entries",
    _metadata,
    Column("dialogue", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("entry", Text),
)
results = Table(
    "results",
    _metadata,
    Column("dialogue", Text, primary_key=True),
    Column("step", BigInteger, primary_key=True),
    Column("results", Text),
)
uploads = Table(
    "uploads",
    _metadata,
    Column("dialogue", Text, primary_key=True),
    Column("hash", Text, primary_key=True),
    Column("jpeg", LargeBinary),
)
pairs = Table(
    "pairs",
    _metadata,
    Column("id", BigInteger, primary_key=True),
    Column("collection", Text),
    Column("owner", Text),
    Column("expires", Double),
    Column("pair", Text),
    Column("deleted", Double),  # When. The row stays a while, so that deleting can be undone.
)
stars = Table(
    "stars",
    _metadata,
    Column("id", BigInteger, primary_key=True),
    Column("owner", Text),
    Column("hash", Text),
    Column("collection", Text),  # Where it was starred, and its id there.
    Column("name", Text),
    Column("expires", Double),
    Column("fingerprint", Text),  # As JSON.
)

_FIRST = """
    CREATE TABLE dialogues (
        id TEXT PRIMARY KEY, owner TEXT, expires REAL, tree TEXT NOT NULL
    );
    CREATE INDEX dialogues_by_expiry ON dialogues (expires) WHERE expires NOT NULL;
    CREATE TABLE uploads (
        dialogue TEXT REFERENCES dialogues ON DELETE CASCADE, hash TEXT, jpeg BLOB NOT NULL,
        PRIMARY KEY (dialogue, hash)
    );
    CREATE TABLE pairs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, collection TEXT NOT NULL, owner TEXT NOT NULL,
        expires REAL, pair TEXT NOT NULL
    )
    """
_LOG_TABLES = """
    ALTER TABLE dialogues RENAME COLUMN tree TO unconverted;
    ALTER TABLE dialogues ADD COLUMN version INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE pairs ADD COLUMN deleted REAL;
    CREATE TABLE entries (
        dialogue TEXT REFERENCES dialogues ON DELETE CASCADE, number INTEGER, entry TEXT NOT NULL,
        PRIMARY KEY (dialogue, number)
    );
    CREATE TABLE results (
        dialogue TEXT REFERENCES dialogues ON DELETE CASCADE, step INTEGER, results TEXT NOT NULL,
        PRIMARY KEY (dialogue, step)
    )
    """


def _trees_to_logs(database: sqlite3.Connection) -> None:
    for statement in _LOG_TABLES.split(";"):
        database.execute(statement)
    for (id,) in database.execute("SELECT id FROM dialogues").fetchall():
        query = "SELECT CAST(unconverted AS BLOB) FROM dialogues WHERE id = ?"
        try:
            log, shown = _log_of(json.loads(database.execute(query, [id]).fetchone()[0]))
        except (ValueError, LookupError, TypeError, AttributeError):
            continue  # One damaged dialogue must not keep the others from opening.
        for table, rows in (("entries", enumerate(log)), ("results", shown.items())):
            values = [(id, number, json.dumps(value)) for number, value in rows]
            database.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", values)
        database.execute("UPDATE dialogues SET unconverted = '' WHERE id = ?", [id])


def _log_of(tree: Any) -> tuple[list[Any], dict[int, Any]]:
    """In plain JSON values, since our classes may change and a migration may not."""
    steps = {int(old): step for old, step in tree["steps"].items()}
    numbers = {old: new for new, old in enumerate(sorted(steps))}  # Format 1 left gaps.
    keys = (key.partition(".") for key in tree["forgotten"])
    start = {
        "type": "start",
        "picture": steps[0]["picture"],
        "settings": {name: tree[name] for name in ("composer", "weight", "memory", "folder")},
        "forgotten": [
            f"{numbers[int(old)]}.{part}"
            for old, _, part in keys
            if old.isdigit() and int(old) in numbers
        ],
    } | {name: tree[name] for name in ("collection", "pins", "rejected")}
    log: list[Any] = [{"step": 0, "actions": [start]}]
    shown, head = {}, 0

    def go_to(number: int) -> None:
        if number != head:
            log.append({"step": head, "actions": [{"type": "go", "step": number}]})

    for old in sorted(steps)[1:]:
        step, parent = steps[old], steps[steps[old]["parent"]]
        if step["sentence"] is None:
            among = [] if parent["pinned"] else parent["shown"][:48]
            action = {"type": "pick", "picture": step["picture"], "among": among}
        else:
            action = {"type": "say", "sentence": step["sentence"]}
            shown[numbers[old]] = {"pictures": step["shown"], "pinned": step["pinned"]}
        go_to(numbers[step["parent"]])
        log.append({"step": numbers[step["parent"]], "actions": [action]})
        head = numbers[old]
    go_to(numbers[tree["head"]])
    return log, shown


_STARS = """
    CREATE TABLE stars (
        id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, hash TEXT NOT NULL,
        collection TEXT NOT NULL, name TEXT NOT NULL, expires REAL, UNIQUE (owner, hash)
    )
    """

# From this version on, the pictures in entries and pairs have fingerprints too.
_FINGERPRINTS = "ALTER TABLE stars ADD COLUMN fingerprint TEXT"

MIGRATIONS: list[Migration] = [_FIRST, _trees_to_logs, _STARS, _FINGERPRINTS]
