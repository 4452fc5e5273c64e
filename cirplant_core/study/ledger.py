"""The ledger: who was shown what, and what they answered. No participant's address is stored.

All the SQL for a study's answers is here, in forms that SQLite and PostgreSQL share.
"""

import json
import math
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel
from sqlalchemy import (
    Column,
    ColumnElement,
    ForeignKey,
    Index,
    MetaData,
    Table,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)
from sqlalchemy.types import UserDefinedType

from ..storage import content_hash
from ..storage.database import INTEGER, REAL, TEXT, Database, Schema, create_tables
from .design import Design

_ROWS_PER_SNAPSHOT = 5000  # Keeps each file out of the Hub's large-file storage.
_ROWS_PER_INSERT = 500  # A statement may have only so many parameters.
_CLOSED_FACT = "closed"


class Participant(NamedTuple):
    """Snapshots list these fields in order, so never reorder them."""

    id: str
    study_id: str  # This and the next are the recruiting service's own ids, if it gave any.
    session_id: str
    joined: float


class TrialRow(NamedTuple):
    """One trial of one participant. Snapshots list these fields in order, so never reorder them."""

    participant: str
    pair: int  # Negative for an attention check.
    token: str
    reference: str
    shown: str  # The candidates as a JSON list, in the order shown.
    expected: int | None = None  # The place, from 0, that an attention check asks for.
    held_until: float | None = None
    choice: str | None = None
    seconds: float | None = None
    answered: float | None = None  # When.
    flagged: int = 0  # 1 if the participant ticked "Poor pair".
    surplus: int = 0  # 1 if the pair's places went to others, so that this answer does not count.

    @property
    def candidates(self) -> list[str]:
        return json.loads(self.shown)

    @property
    def chosen_place(self) -> int:
        """Where the answer stood among the candidates, from 0."""
        return self.candidates.index(self.choice or "")

    @property
    def is_check(self) -> bool:
        return self.expected is not None

    @property
    def is_planned(self) -> bool:
        """Whether it has not been shown yet: only its pictures were sent ahead."""
        return self.held_until is None

    @property
    def is_answered(self) -> bool:
        return self.answered is not None


class Snapshot(BaseModel):
    """Some of a ledger. Snapshots merge in any order, any number of times, to the same result."""

    format: Literal[1] = 1
    uid: str
    closed: bool
    withdrawn: list[str]  # Digests of the ids.
    participants: list[Participant]
    trials: list[TrialRow]


class Load(NamedTuple):
    """How many of a pair's places are answered or held, and how many were only sent ahead."""

    taken: int = 0
    planned: int = 0


class Standing(NamedTuple):
    """Whether a participant may go on."""

    has_joined: bool
    has_withdrawn: bool
    study_is_closed: bool


class _UniqueText(UserDefinedType[str]):
    """Has SQLite make this column's index before the primary key's, as in every stored ledger.

    A lost ledger is recovered by replaying its log over a new one, so their pages must agree.
    """

    cache_ok = True

    def get_col_spec(self, **_: object) -> str:
        return "TEXT UNIQUE"


_metadata = MetaData()
participants = Table(
    "participants",
    _metadata,
    Column("id", TEXT, primary_key=True),
    Column("study_id", TEXT, nullable=False),
    Column("session_id", TEXT, nullable=False),
    Column("joined", REAL, nullable=False),
)
trials = Table(
    "trials",
    _metadata,
    Column(
        "participant", TEXT, ForeignKey(participants.c.id, ondelete="CASCADE"), primary_key=True
    ),
    Column("pair", INTEGER, primary_key=True),
    Column("token", TEXT.with_variant(_UniqueText(), "sqlite"), nullable=False, unique=True),
    Column("reference", TEXT, nullable=False),
    Column("shown", TEXT, nullable=False),
    Column("expected", INTEGER),
    Column("held_until", REAL),
    Column("choice", TEXT),
    Column("seconds", REAL),
    Column("answered", REAL),
    Column("flagged", INTEGER, nullable=False),
    Column("surplus", INTEGER, nullable=False),
    Index("trials_by_pair", "pair"),
)
withdrawn = Table("withdrawn", _metadata, Column("digest", TEXT, primary_key=True))
facts = Table(
    "facts",
    _metadata,
    Column("name", TEXT, primary_key=True),
    Column("value", TEXT, nullable=False),
)

MIGRATIONS = [create_tables(participants, trials, withdrawn, facts)]

_IS_ANSWERED = trials.c.answered.is_not(None)
_IS_SHOWN = trials.c.held_until.is_not(None)
_IS_COUNTED = trials.c.expected.is_(None) & (trials.c.surplus == 0)


def _takes_a_place() -> ColumnElement[bool]:
    is_held = trials.c.held_until > time.time()
    return _IS_COUNTED & (_IS_ANSWERED | is_held)


class Ledger:
    """One study's answers, in a SQLite file or a PostgreSQL schema."""

    def __init__(self, place: Path | Schema, design: Design) -> None:
        self._database = Database(place, MIGRATIONS)
        self._design = design

    def transaction(self) -> AbstractContextManager[None]:
        """The calls inside see no other writer, and are kept all together or not at all."""
        return self._database.transaction()

    def _insert(self, table: Table, rows: Sequence[tuple[object, ...]]) -> None:
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            self._database.write(insert(table).values(rows[start : start + _ROWS_PER_INSERT]))

    def _count(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        return self._database.value(select(func.count()).select_from(table).where(*conditions))

    # Facts: named values about the study as a whole.

    def fact(self, name: str) -> str | None:
        return self._database.value(select(facts.c.value).where(facts.c.name == name))

    def facts(self) -> dict[str, str]:
        return {row.name: row.value for row in self._database.rows(select(facts))}

    def set_fact(self, name: str, value: str) -> None:
        with self.transaction():
            self._database.write(delete(facts).where(facts.c.name == name))
            self._insert(facts, [(name, value)])

    def is_closed(self) -> bool:
        # Earlier versions let the practice study be closed, with no way back.
        return not self._design.practice and bool(self.fact(_CLOSED_FACT))

    def close(self) -> None:
        self.set_fact(_CLOSED_FACT, "yes")

    # Participants.

    def participants(self) -> list[Participant]:
        """In the order in which they joined."""
        query = select(participants).order_by(participants.c.joined, participants.c.id)
        return [Participant(*row) for row in self._database.rows(query)]

    def participant_count(self) -> int:
        return self._count(participants)

    def has_participant(self, participant: str) -> bool:
        return self._count(participants, participants.c.id == participant) > 0

    def standing(self, participant: str) -> Standing:
        """All three answers come in one round trip to the database."""
        query = select(
            exists().where(participants.c.id == participant),
            exists().where(withdrawn.c.digest == self._digest(participant)),
            exists().where(facts.c.name == _CLOSED_FACT),
        )
        standing = Standing(*self._database.rows(query)[0])
        if self._design.practice:
            return standing._replace(study_is_closed=False)
        return standing

    def add_participant(self, participant: Participant) -> None:
        self._insert(participants, [participant])

    # Trials.

    def _trials(self, *conditions: ColumnElement[bool], by_time: bool = False) -> list[TrialRow]:
        query = select(trials).where(*conditions)
        if by_time:
            query = query.order_by(trials.c.answered)
        query = query.order_by(trials.c.participant, trials.c.pair)
        return [TrialRow(*row) for row in self._database.rows(query)]

    def trials_of(self, participant: str) -> list[TrialRow]:
        return self._trials(trials.c.participant == participant)

    def trial_with(self, token: str) -> TrialRow | None:
        rows = self._trials(trials.c.token == token)
        return rows[0] if rows else None

    def shown_trial(self, participant: str, pair: int) -> TrialRow | None:
        rows = self._trials(trials.c.participant == participant, trials.c.pair == pair, _IS_SHOWN)
        return rows[0] if rows else None

    def answers(self, participant: str | None = None) -> list[TrialRow]:
        """Everyone's or one person's, earliest first, with checks and surplus answers."""
        if participant is None:
            return self._trials(_IS_ANSWERED, by_time=True)
        return self._trials(_IS_ANSWERED, trials.c.participant == participant, by_time=True)

    def add_trial(self, row: TrialRow) -> None:
        self._database.write(insert(trials).values(row._asdict()))

    def save_trial(self, row: TrialRow) -> None:
        """Replace this participant's trial of this pair, or add it."""
        is_same = (trials.c.participant == row.participant) & (trials.c.pair == row.pair)
        with self.transaction():
            updated = self._database.write(update(trials).where(is_same).values(row._asdict()))
            if not updated:
                self.add_trial(row)

    def delete_trial(self, token: str) -> None:
        self._database.write(delete(trials).where(trials.c.token == token))

    def places_taken(self, pair: int, *, besides: str) -> int:
        """How many participants, other than `besides`, have answered the pair or hold it."""
        is_another_s = trials.c.participant != besides
        return self._count(trials, trials.c.pair == pair, is_another_s, _takes_a_place())

    def loads(self) -> dict[int, Load]:
        """Each pair's load, by its id. A pair that nobody has been given is left out."""
        taken_count = func.count().filter(_takes_a_place())
        planned_count = func.count().filter(~_IS_SHOWN)
        query = select(trials.c.pair, taken_count, planned_count).group_by(trials.c.pair)
        return {pair: Load(taken, planned) for pair, taken, planned in self._database.rows(query)}

    # Withdrawals.

    def _digest(self, participant: str) -> str:
        return content_hash(f"{self._design.uid} {participant}".encode())

    def _withdrawn_digests(self) -> list[str]:
        return sorted(row.digest for row in self._database.rows(select(withdrawn)))

    def has_withdrawn(self, participant: str) -> bool:
        return self._count(withdrawn, withdrawn.c.digest == self._digest(participant)) > 0

    def withdraw(self, participant: str) -> None:
        """Delete a participant, keeping a digest of the id so that no copy restores the answers."""
        with self.transaction():
            self._apply_withdrawals([self._digest(participant)])
        # Empty the write-ahead log, which still holds the deleted rows.
        self._database.checkpoint()

    def _apply_withdrawals(self, digests: Sequence[str]) -> bool:
        """Returns whether anyone was deleted. Their trials go with them, by the foreign key."""
        new_digests = set(digests).difference(self._withdrawn_digests())
        self._insert(withdrawn, [(digest,) for digest in new_digests])
        ids = [
            person.id for person in self.participants() if self._digest(person.id) in new_digests
        ]
        deleted = self._database.write(delete(participants).where(participants.c.id.in_(ids)))
        return deleted > 0

    # Snapshots.

    def snapshots(self) -> list[Snapshot]:
        """The whole ledger but for its planned trials, in one part or more."""
        with self.transaction():
            people = self.participants()
            digests = self._withdrawn_digests()
            rows = self._trials(_IS_SHOWN)
            closed = self.is_closed()
        return [
            Snapshot(
                uid=self._design.uid,
                closed=closed,
                withdrawn=digests,
                participants=people,
                trials=rows[start : start + _ROWS_PER_SNAPSHOT],
            )
            for start in range(0, max(len(rows), 1), _ROWS_PER_SNAPSHOT)
        ]

    def merge(self, snapshot: Snapshot) -> None:
        """Add what another copy of the ledger knows. A withdrawal on either side wins."""
        with self.transaction():
            if snapshot.closed:
                self.close()
            deleted_someone = self._apply_withdrawals(snapshot.withdrawn)
            digests = set(self._withdrawn_digests())
            remaining = {
                person.id: person
                for person in snapshot.participants
                if self._digest(person.id) not in digests
            }
            known_ids = {person.id for person in self.participants()}
            newcomers = [person for person in remaining.values() if person.id not in known_ids]
            self._insert(participants, newcomers)
            self._merge_trials([row for row in snapshot.trials if row.participant in remaining])
            self._mark_surplus()
        if deleted_someone:
            self._database.checkpoint()

    def _merge_trials(self, rows: Sequence[TrialRow]) -> None:
        our_rows = {(row.participant, row.pair): row for row in self._trials()}
        new_rows = []
        for row in rows:
            ours = our_rows.get((row.participant, row.pair))
            if ours is None:
                new_rows.append(row)
            elif _precedence(row) < _precedence(ours):
                self.save_trial(row)
        self._insert(trials, new_rows)

    def _mark_surplus(self) -> None:
        """Mark the answers beyond a pair's judges, which merging two ledgers can produce."""
        earliest_first = (trials.c.answered, trials.c.token)
        place = func.row_number().over(partition_by=trials.c.pair, order_by=earliest_first)
        placed = select(trials.c.token, place.label("place")).where(_IS_ANSWERED, _IS_COUNTED)
        answers = placed.subquery()
        late = select(answers.c.token).where(answers.c.place > self._design.settings.judges)
        self._database.write(update(trials).where(trials.c.token.in_(late)).values(surplus=1))


def _precedence(row: TrialRow) -> tuple[float, ...]:
    """A sort key for two versions of a trial, of which the lower wins a merge.

    That is the first to be answered, or else the one that is surplus, or else the latest hold.
    """
    return (row.answered or math.inf, -row.surplus, -(row.held_until or 0))
