"""Who was shown what, and what they answered. No address of a participant is ever stored.

All of a study's SQL is here, in forms that SQLite and PostgreSQL share.
"""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Table, delete, exists, func, insert, select, update

from ...storage.database import Database, Schema
from ...storage.files import content_hash
from ..design import Design
from .records import Participant, Snapshot, TrialRow
from .schema import MIGRATIONS, facts, participants, trials, withdrawn

_ROWS_PER_SNAPSHOT = 5000  # Keeps each file out of the Hub's large-file storage.
_ROWS_PER_INSERT = 500  # A statement may have only so many parameters.
_CLOSED = "closed"
_ANSWERED = trials.c.answered.is_not(None)
_SHOWN = trials.c.held_until.is_not(None)
_COUNTED = trials.c.expected.is_(None) & (trials.c.surplus == 0)


class Load(NamedTuple):
    """How many of a pair's places are answered or held, and how many were only sent ahead."""

    taken: int = 0
    planned: int = 0


class Standing(NamedTuple):
    has_joined: bool
    has_withdrawn: bool
    study_is_closed: bool


def _takes_a_place() -> ColumnElement[bool]:
    return _COUNTED & (_ANSWERED | (trials.c.held_until > time.time()))


class Ledger:
    def __init__(self, place: Path | Schema, design: Design) -> None:
        self._database, self._design = Database(place, MIGRATIONS), design

    def transaction(self) -> AbstractContextManager[None]:
        """The calls inside see no other writer, and are kept all together or not at all."""
        return self._database.transaction()

    def _insert(self, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            self._database.write(insert(table).values(rows[start : start + _ROWS_PER_INSERT]))

    def _count(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        return self._database.value(select(func.count()).select_from(table).where(*conditions))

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
        return not self._design.practice and bool(self.fact(_CLOSED))

    def close(self) -> None:
        self.set_fact(_CLOSED, "yes")

    def participants(self) -> list[Participant]:
        query = select(participants).order_by(participants.c.joined, participants.c.id)
        return [Participant(*row) for row in self._database.rows(query)]

    def participant_count(self) -> int:
        return self._count(participants)

    def has_participant(self, participant: str) -> bool:
        return self._count(participants, participants.c.id == participant) > 0

    def standing(self, participant: str) -> Standing:
        """Whether they joined or withdrew, and if the study closed, in one database round trip."""
        query = select(
            exists().where(participants.c.id == participant),
            exists().where(withdrawn.c.digest == self._digest(participant)),
            exists().where(facts.c.name == _CLOSED),
        )
        standing = Standing(*self._database.rows(query)[0])
        return standing._replace(study_is_closed=False) if self._design.practice else standing

    def add_participant(self, participant: Participant) -> None:
        self._insert(participants, [participant])

    def _trials(self, *conditions: ColumnElement[bool], by_time: bool = False) -> list[TrialRow]:
        order = [trials.c.answered] if by_time else []
        query = select(trials).where(*conditions)
        query = query.order_by(*order, trials.c.participant, trials.c.pair)
        return [TrialRow(*row) for row in self._database.rows(query)]

    def trials_of(self, participant: str) -> list[TrialRow]:
        return self._trials(trials.c.participant == participant)

    def trial_with(self, token: str) -> TrialRow | None:
        return next(iter(self._trials(trials.c.token == token)), None)

    def shown_trial(self, participant: str, pair: int) -> TrialRow | None:
        found = self._trials(trials.c.participant == participant, trials.c.pair == pair, _SHOWN)
        return next(iter(found), None)

    def answers(self, participant: str | None = None) -> list[TrialRow]:
        """Everyone's or one person's, earliest first, with checks and surplus answers."""
        whose = [] if participant is None else [trials.c.participant == participant]
        return self._trials(_ANSWERED, *whose, by_time=True)

    def add_trial(self, row: TrialRow) -> None:
        self._database.write(insert(trials).values(row._asdict()))

    def save_trial(self, row: TrialRow) -> None:
        same = (trials.c.participant == row.participant) & (trials.c.pair == row.pair)
        with self.transaction():
            if not self._database.write(update(trials).where(same).values(row._asdict())):
                self.add_trial(row)

    def delete_trial(self, token: str) -> None:
        self._database.write(delete(trials).where(trials.c.token == token))

    def places_taken(self, pair: int, *, besides: str) -> int:
        others = trials.c.participant != besides
        return self._count(trials, trials.c.pair == pair, others, _takes_a_place())

    def loads(self) -> dict[int, Load]:
        """Each pair's load. A pair that nobody has been given is left out."""
        counts = func.count().filter(_takes_a_place()), func.count().filter(~_SHOWN)
        query = select(trials.c.pair, *counts).group_by(trials.c.pair)
        return {pair: Load(taken, planned) for pair, taken, planned in self._database.rows(query)}

    def _digest(self, participant: str) -> str:
        return content_hash(f"{self._design.uid} {participant}".encode())

    def _withdrawn_digests(self) -> list[str]:
        return sorted(digest for (digest,) in self._database.rows(select(withdrawn)))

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
        new = set(digests).difference(self._withdrawn_digests())
        self._insert(withdrawn, [(digest,) for digest in new])
        gone = [each.id for each in self.participants() if self._digest(each.id) in new]
        return self._database.write(delete(participants).where(participants.c.id.in_(gone))) > 0

    def snapshots(self) -> list[Snapshot]:
        with self.transaction():
            people, digests = self.participants(), self._withdrawn_digests()
            rows, closed = self._trials(_SHOWN), self.is_closed()
        return [
            Snapshot(
                uid=self._design.uid,
                closed=closed,
                withdrawn=digests,
                participants=people,
                trials=rows[start : start + _ROWS_PER_SNAPSHOT],
            )
            for start in range(0, len(rows) or 1, _ROWS_PER_SNAPSHOT)
        ]

    def merge(self, snapshot: Snapshot) -> None:
        with self.transaction():
            if snapshot.closed:
                self.close()
            deleted = self._apply_withdrawals(snapshot.withdrawn)
            gone, known = set(self._withdrawn_digests()), {each.id for each in self.participants()}
            staying = {p.id: p for p in snapshot.participants if self._digest(p.id) not in gone}
            self._insert(participants, [p for p in staying.values() if p.id not in known])
            self._merge_trials([row for row in snapshot.trials if row.participant in staying])
            self._mark_surplus()
        if deleted:
            self._database.checkpoint()

    def _merge_trials(self, rows: Sequence[TrialRow]) -> None:
        ours, new = {(row.participant, row.pair): row for row in self._trials()}, []
        for row in rows:
            if (own := ours.get((row.participant, row.pair))) is None:
                new.append(row)
            elif _precedence(row) < _precedence(own):
                self.save_trial(row)
        self._insert(trials, new)

    def _mark_surplus(self) -> None:
        """Mark the answers beyond a pair's judges, which merging two ledgers can produce."""
        order = (trials.c.answered, trials.c.token)
        place = func.row_number().over(partition_by=trials.c.pair, order_by=order)
        placed = select(trials.c.token, place.label("place")).where(_ANSWERED, _COUNTED).subquery()
        late = select(placed.c.token).where(placed.c.place > self._design.settings.judges)
        self._database.write(update(trials).where(trials.c.token.in_(late)).values(surplus=1))


def _precedence(row: TrialRow) -> tuple[float, ...]:
    """Which version of a trial wins a merge: the first answer, or else the latest hold."""
    return (row.answered or float("inf"), -row.surplus, -(row.held_until or 0))
