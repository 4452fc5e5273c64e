"""Which dates and places are in force. The latest of each kind holds until it is removed."""

from datetime import date
from typing import Literal, NamedTuple

from ..collection.folding import folded
from ..language.reader import is_spelt_out
from ..search import Searcher, Where
from ..search.labels import Label
from . import actions as a
from .history import History
from .labels import label_key, labels_in_force

Kind = Literal["when", "place"]


class ActiveFilters(NamedTuple):
    when: a.When
    place: str

    def where(self, folder: str) -> Where:
        return Where(folder=folder, place=self.place, **self.when.model_dump())


def _when_of(where: Where) -> a.When:
    return a.When(after=where.after, before=where.before, month=where.month)


def _said_at(history: History, kind: Kind) -> int | None:
    """The step whose sentence set this kind of filter, unless its chip was removed."""

    def last(earlier: int | None, numbers: list[int]) -> int | None:
        found = (n for n in numbers if getattr(history.steps[n].filtering, kind, None) is not None)
        return max(found, default=earlier)

    if history.settings.memory:
        number = history.folded(kind, history.head, last, None)
    else:
        number = last(None, history.since_typing())
    return None if f"{number}.{kind}" in history.step.marks.forgotten else number


def in_force(history: History) -> ActiveFilters:
    """A sentence's filter takes the place of the settings'."""

    def source(kind: Kind) -> object:
        number = _said_at(history, kind)
        return history.settings if number is None else history.steps[number].filtering

    return ActiveFilters(*(getattr(source(kind), kind) for kind in ("when", "place")))


def labels_for(history: History) -> list[Label]:
    """Those that rank. A place that was set by hand is exact, whatever a picture's text names."""
    is_said = _said_at(history, "place") is not None
    return [each for each in labels_in_force(history).values() if is_said or each.role != "place"]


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
    dropped = set(folded(step.words).split()) - set(folded(sentence).split())
    labels = tuple(
        label
        for number, label in enumerate(step.filtering.labels)
        if label_key(history.head, number) not in step.marks.forgotten
        and dropped.isdisjoint(folded(label.text).split())
    )
    changes = removed | {"labels": labels} | ({} if rest is None else {"rest": rest, "unmet": ()})
    return a.Say(sentence=sentence, filtering=step.filtering.model_copy(update=changes))


def _filtering(searcher: Searcher, sentence: str, context: a.Provisional) -> a.Filtering | None:
    rest, where, labels, unmet = searcher.filters_in(
        sentence,
        context.reference,
        context.said_on,
        has_upload=context.has_upload,
        sought=context.sought,
    )
    if not (where.has_date_or_place or labels or unmet):
        return None
    when = _when_of(where) if where.is_dated else None
    return a.Filtering(rest=rest, when=when, place=where.place, unmet=unmet, labels=labels)


def saying(
    searcher: Searcher,
    history: History,
    sentence: str,
    reference: str | None,
    *,
    indexing: bool,
    picks: bool,
) -> a.Say:
    """`picks` says that the reference is being picked in the same entry."""
    if history.step.filtering and is_spelt_out(sentence):  # A correction of the other words.
        return said_again(history, sentence)
    is_rewording = history.step.sentence is not None and not history.step.choice
    earlier = labels_in_force(history, before_head=is_rewording and not picks).values()
    context = a.Provisional(
        said_on=date.today(),
        reference=reference,
        has_upload=history.reference is not None and not reference,
        sought=tuple(
            each.text for each in earlier if (each.field, each.role) == ("people", "named")
        ),
    )
    filtering = _filtering(searcher, sentence, context)
    may_change = searcher.reads_filters and (indexing or (filtering and filtering.unmet))
    return a.Say(
        sentence=sentence, filtering=filtering, provisional=context if may_change else None
    )


def with_filters_read_again(searcher: Searcher, history: History) -> History:
    """The dialogue with its provisional sentences read as the collection is now."""
    if not any(
        step.provisional
        and step.filtering != _filtering(searcher, step.sentence or "", step.provisional)
        for step in history.steps
    ):
        return history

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
        said = ActiveFilters(own.when or a.When(), own.place or "").where("")
        both = ActiveFilters(when or a.When(), place or "").where("").narrowed(said)
        when = when and _when_of(both)
        place = None if place is None else both.place or ""
    changes = {kind: new for kind, new in (("when", when), ("place", place)) if new is not None}
    return (
        a.Say(sentence=say.sentence, filtering=own.model_copy(update=changes)) if changes else say
    )
