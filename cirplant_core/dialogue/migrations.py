"""The migrations that lead to the tables of dialogues, pairs and stars.

Each describes the tables as they were at its version, and uses none of today's
classes.
"""

import json
import re
from collections import Counter
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, Connection, MetaData, Table

from ..language.reader import understand
from ..language.words import content_words
from ..storage.database import BLOB, INTEGER, REAL, TEXT, Migration, add_column, create_tables


def _serial_id() -> Column[int]:
    return Column("id", INTEGER, sa.Identity(), primary_key=True)


def _of_dialogue(metadata: MetaData, name: str, key: Column[Any], value: Column[Any]) -> Table:
    """A table whose rows go when their dialogue does."""
    dialogue = Column("dialogue", TEXT, sa.ForeignKey("dialogues.id", ondelete="CASCADE"))
    return Table(name, metadata, dialogue, key, value, sa.PrimaryKeyConstraint(dialogue, key))


def _first(connection: Connection) -> None:
    metadata = MetaData()
    expiring = sa.text("expires IS NOT NULL")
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
    create_tables(dialogues, uploads, pairs)(connection)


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
    create_tables(entries, results)(connection)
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
    shown = {}
    head = 0

    def go_to(number: int) -> None:
        if number != head:
            log.append({"step": head, "actions": [{"type": "go", "step": number}]})

    for old in sorted(steps)[1:]:
        step = steps[old]
        parent = steps[step["parent"]]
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


def _actions_to_moves(connection: Connection) -> None:
    """Sentences add to a goal from this version on, and chips have keys made of their content."""
    dialogues = sa.table("dialogues", sa.column("id"), sa.column("expires"))
    entries = sa.table("entries", *map(sa.column, ("dialogue", "number", "entry")))
    results = sa.table("results", *map(sa.column, ("dialogue", "step", "results")))

    def values(key: Any, value: Any, id: str) -> dict[int, Any]:
        # As bytes, since damage may have left text that cannot be decoded.
        is_sqlite = connection.dialect.name == "sqlite"
        query = sa.select(key, sa.cast(value, BLOB) if is_sqlite else value)
        rows = connection.execute(query.where(key.table.c.dialogue == id).order_by(key))
        return {number: _json_or_none(text) for number, text in rows}

    for id, expires in connection.execute(sa.select(dialogues)).all():
        shown = values(results.c.step, results.c.results, id)
        log = values(entries.c.number, entries.c.entry, id)
        try:
            converted = _moves_of(list(log.values()), shown, is_a_strangers=expires is not None)
            kept = {step: _results_of(old) for step, old in shown.items() if old}
        except (ValueError, LookupError, TypeError, AttributeError):
            continue  # One damaged dialogue must not keep the others from opening.
        for number, entry in zip(log, converted, strict=True):
            own = entries.update().where(entries.c.dialogue == id, entries.c.number == number)
            connection.execute(own.values(entry=json.dumps(entry)))
        for step, new in kept.items():
            own = results.update().where(results.c.dialogue == id, results.c.step == step)
            connection.execute(own.values(results=json.dumps(new)))


def _json_or_none(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _results_of(old: Any) -> Any:
    """Those that were on show at a decline now belong to the decline."""
    declined = max(old.get("declined_after", []), default=0)
    pictures = old.get("pictures", [])[declined:]
    return {"pictures": pictures, "scores": [0] * len(pictures), "declined": declined}


def _moves_of(log: list[Any], shown: dict[int, Any], *, is_a_strangers: bool) -> list[Any]:
    start = log[0]["actions"][0]
    actions = [action for entry in log for action in entry["actions"]]
    # Each of these made a step, and steps were numbered in the order in which they were made.
    steps = [action for action in actions if action["type"] in ("start", "say", "choose", "pick")]
    # Whether dates and places were on was not stored. They were off for strangers by default.
    has_filters = any(step.get("filtering") for step in steps)
    start["settings"]["dates_and_places"] = has_filters or not is_a_strangers
    forgotten_at_start = start.pop("forgotten", [])
    declines = Counter[int]()  # By step.
    converted = []
    made = 0
    for entry in log:
        moves = []
        head = entry["step"]
        for action in entry["actions"]:
            match action["type"]:
                case "say" | "choose" | "pick":
                    made += 1
                    head = made
                    # A sentence that followed another took its place.
                    moves.append(action | {"reword": True} if action["type"] == "say" else action)
                    own = (key for key in forgotten_at_start if key.startswith(f"{made}."))
                    moves += [_forgetting(key, steps) for key in own]
                case "forget":
                    moves.append(_forgetting(action["note"], steps))
                case "allow":
                    moves.append({"type": "drop", "key": f"unlike:{action['picture']['hash']}"})
                case "decline":
                    among = _page_of(shown.get(head) or {}, declines[head])
                    moves.append(action | {"among": among})
                    declines[head] += 1
                case _:
                    moves.append(action)
        converted.append({"step": entry["step"], "moves": moves})
    return converted


def _page_of(results: Any, number: int) -> list[Any]:
    """The pictures that were new on show at a step's decline of this number, from 0."""
    ends = results.get("declined_after", [])
    if number >= len(ends):
        return []
    return list(results["pictures"][ends[number - 1] if number else 0 : ends[number]])


def _forgetting(key: str, steps: list[Any]) -> Any:
    """A chip was known by its step and its place in that step, as "3.0" or "3.when" was."""
    number, _, part = key.partition(".")
    nothing = {"type": "forget"}
    if not (number.isdigit() and int(number) < len(steps)):
        return nothing
    step = steps[int(number)]
    filtering = step.get("filtering") or {}
    if part == "when" and filtering.get("when"):
        when = filtering["when"]
        return nothing | {"key": f"when:{when['after']}:{when['before']}:{when.get('month')}"}
    if part == "place":
        return nothing | {"key": f"place:{filtering.get('place')}"}
    for place, label in enumerate(filtering.get("labels", [])):
        if part == f"label{place}":
            return nothing | {"key": f"label:{label['role']}:{label['text'].lower()}"}
    if step["type"] == "choose":
        return nothing | {"key": f"change:{step['phrase'].lower()}"}
    notes = _notes_in(filtering.get("rest", step.get("sentence", "")))
    return nothing | (notes[int(part)] if part.isdigit() and int(part) < len(notes) else {})


def _notes_in(sentence: str) -> list[Any]:
    """A sentence's chips, split as they then were. Only the reader can tell what it removes."""
    wanted, removed, _ = understand(sentence).wording
    breaks = r"\s*[,;]\s*|\s+(?=(?:and|in|on|at|with|near|under|behind)\s)"
    notes = []
    lead = ""
    for piece in re.split(breaks, wanted, flags=re.IGNORECASE):
        lead = f"{lead} {piece}".strip()
        if content_words(lead):
            notes.append({"words": lead, "wanted": True})
            lead = ""
    return notes + [{"words": thing, "wanted": False} for thing in removed]


MIGRATIONS: list[Migration] = [_first, _trees_to_logs, _stars, _fingerprints, _actions_to_moves]
