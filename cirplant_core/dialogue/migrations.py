"""The migrations that lead to the tables of dialogues, pairs and stars.

Each describes the tables as they were at its version, and uses nothing of today's.
"""

import json
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, Connection, MetaData, Table

from ..storage.database.migrations import BLOB, INTEGER, REAL, TEXT, Migration, add_column, creating


def _serial_id() -> Column[int]:
    return Column("id", INTEGER, sa.Identity(), primary_key=True)


def _of_dialogue(metadata: MetaData, name: str, key: Column[Any], value: Column[Any]) -> Table:
    """A table whose rows go when their dialogue does."""
    dialogue = Column("dialogue", TEXT, sa.ForeignKey("dialogues.id", ondelete="CASCADE"))
    return Table(name, metadata, dialogue, key, value, sa.PrimaryKeyConstraint(dialogue, key))


def _first(connection: Connection) -> None:
    metadata, expiring = MetaData(), sa.text("expires IS NOT NULL")
    dialogues = Table(
        "dialogues",
        metadata,
        Column("id", TEXT, primary_key=True),
        Column("owner", TEXT),
        Column("expires", REAL),
        Column("tree", TEXT, nullable=False),
        sa.Index(
            "dialogues_by_expiry", "expires", sqlite_where=expiring, postgresql_where=expiring
        ),
    )
    jpeg = Column("jpeg", BLOB, nullable=False)
    uploads = _of_dialogue(metadata, "uploads", Column("hash", TEXT), jpeg)
    pairs = Table(
        "pairs",
        metadata,
        _serial_id(),
        Column("collection", TEXT, nullable=False),
        Column("owner", TEXT, nullable=False),
        Column("expires", REAL),
        Column("pair", TEXT, nullable=False),
        sqlite_autoincrement=True,
    )
    creating(dialogues, uploads, pairs)(connection)


def _trees_to_logs(connection: Connection) -> None:
    connection.exec_driver_sql("ALTER TABLE dialogues RENAME COLUMN tree TO unconverted")
    version = Column("version", INTEGER, nullable=False, server_default=sa.text("0"))
    add_column(connection, "dialogues", version)
    add_column(connection, "pairs", Column("deleted", REAL))
    metadata = MetaData()
    dialogues = Table("dialogues", metadata, Column("id", TEXT), Column("unconverted", TEXT))
    entries, results = (
        _of_dialogue(metadata, name, Column(key, INTEGER), Column(value, TEXT, nullable=False))
        for name, key, value in (("entries", "number", "entry"), ("results", "step", "results"))
    )
    creating(entries, results)(connection)
    for id in connection.scalars(sa.select(dialogues.c.id)).all():
        # As bytes, since damage may have left text that cannot be decoded.
        tree = sa.select(sa.cast(dialogues.c.unconverted, BLOB)).where(dialogues.c.id == id)
        try:
            log, shown = _log_of(json.loads(connection.execute(tree).scalar_one()))
        except (ValueError, LookupError, TypeError, AttributeError):
            continue  # One damaged dialogue must not keep the others from opening.
        for table, rows in ((entries, enumerate(log)), (results, shown.items())):
            for number, value in rows:
                connection.execute(table.insert().values((id, number, json.dumps(value))))
        connection.execute(dialogues.update().where(dialogues.c.id == id).values(unconverted=""))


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


def _stars(connection: Connection) -> None:
    Table(
        "stars",
        MetaData(),
        _serial_id(),
        *(Column(name, TEXT, nullable=False) for name in ("owner", "hash", "collection", "name")),
        Column("expires", REAL),
        sa.UniqueConstraint("owner", "hash"),
        sqlite_autoincrement=True,
    ).create(connection)


def _fingerprints(connection: Connection) -> None:
    """From this version on, the pictures in entries and pairs have them too."""
    add_column(connection, "stars", Column("fingerprint", TEXT))


MIGRATIONS: list[Migration] = [_first, _trees_to_logs, _stars, _fingerprints]
