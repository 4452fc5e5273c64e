"""Which dates and places are in force. The latest of each kind holds until it is removed."""

from datetime import date
from typing import Literal, NamedTuple

from ..language.reader import is_spelt_out
from ..search import Searcher, Where
from . import actions as a
from .history import History

Kind = Literal["when", "place"]


class ActiveFilters(NamedTuple):
    when: a.When
    place: str

    def where(self, folder: str) -> Where:
        when = self.when
        return Where(folder=folder, after=when.after, before=when.before, place=self.place)


def _said_at(history: History, kind: Kind) -> int | None:
    """The step whose sentence set this kind of filter, unless its chip was removed."""
    for number in reversed(history.path() if history.settings.memory else history.since_typing()):
        if getattr(history.steps[number].filtering, kind, None) is not None:
            return None if f"{number}.{kind}" in history.step.marks.forgotten else number
    return None


def in_force(history: History) -> ActiveFilters:
    """A sentence's filter takes the place of the settings'."""

    def source(kind: Kind) -> object:
        number = _said_at(history, kind)
        return history.settings if number is None else history.steps[number].filtering

    return ActiveFilters(*(getattr(source(kind), kind) for kind in ("when", "place")))


def overruled_by(change: a.Configure, history: History) -> list[a.Action]:
    """Setting a filter by hand ends the one that a sentence set."""
    kinds: list[Kind] = [kind for kind in ("when", "place") if getattr(change, kind) is not None]
    said = {kind: _said_at(history, kind) for kind in kinds}
    return [a.Forget(note=f"{number}.{kind}") for kind, number in said.items() if number]


def said_again(history: History, rest: str | None = None) -> a.Say:
    """This step's sentence, or other words in its place, with those of its filters that stand."""
    step = history.step
    sentence = step.sentence or "" if rest is None else rest
    if step.filtering is None:
        return a.Say(sentence=sentence)
    removed = {kind: None for kind in ("when", "place") if _said_at(history, kind) != history.head}
    changes = removed | ({} if rest is None else {"rest": rest, "unmet": ()})
    return a.Say(sentence=sentence, filtering=step.filtering.model_copy(update=changes))


def _filtering(searcher: Searcher, sentence: str, context: a.Provisional) -> a.Filtering | None:
    found = searcher.filters_in(sentence, context.reference, context.said_on)
    when = a.When(after=found.after, before=found.before) if found.after or found.before else None
    if not (when or found.place or found.unmet):
        return None
    return a.Filtering(rest=found.rest, when=when, place=found.place, unmet=tuple(found.unmet))


def saying(
    searcher: Searcher, history: History, sentence: str, reference: str | None, *, indexing: bool
) -> a.Say:
    if history.step.filtering and is_spelt_out(sentence):  # A correction of the other words.
        return said_again(history, sentence)
    context = a.Provisional(said_on=date.today(), reference=reference)
    filtering = _filtering(searcher, sentence, context)
    may_change = searcher.reads_filters and (indexing or (filtering and filtering.unmet))
    return a.Say(
        sentence=sentence, filtering=filtering, provisional=context if may_change else None
    )


def with_filters_read_again(searcher: Searcher, history: History) -> History:
    """The dialogue with its provisional sentences read as the collection is now."""

    def current(action: a.Action) -> a.Action:
        if not (isinstance(action, a.Say) and action.provisional):
            return action
        filtering = _filtering(searcher, action.sentence, action.provisional)
        return action.model_copy(update={"filtering": filtering})

    return History(
        a.LogEntry(step=entry.step, actions=list(map(current, entry.actions)))
        for entry in history.entries
    )


def with_filters(say: a.Say, when: a.When | None, place: str | None, *, narrow: bool) -> a.Say:
    """Filters given beside a sentence narrow its own, or replace them. An empty one lifts."""
    own = say.filtering or a.Filtering(rest=say.sentence)
    if narrow:
        given, said = when or a.When(), own.when or a.When()
        both = (
            ActiveFilters(given, place or "").where("").narrowed(said.after, said.before, own.place)
        )
        when = when and a.When(after=both.after, before=both.before)
        place = None if place is None else both.place or ""
    changes = {kind: new for kind, new in (("when", when), ("place", place)) if new is not None}
    return (
        a.Say(sentence=say.sentence, filtering=own.model_copy(update=changes)) if changes else say
    )
