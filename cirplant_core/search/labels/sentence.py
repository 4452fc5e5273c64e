"""A sentence -> its labels, its dates and places, and the words that are left for the composer."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from ...collection import Collection
from ...collection.catalogue.label_index import FIELDS, Match, phrase_of
from ...collection.folding import folded
from ...language.filters import read_filters, unused, without_spans
from ...language.reader import is_spelt_out
from ...ranking import Where
from .label import Label, Span, label_of
from .literals import codes_in, marks_in, quotations_in, whole_label
from .names import roster_of
from .people import people_in, person
from .words import words_in


class Said(NamedTuple):
    rest: str
    where: Where = Where()
    labels: tuple[Label, ...] = ()
    unmet: tuple[str, ...] = ()  # Why words that look like a filter did not become one.


def read_sentence(
    collection: Collection,
    sentence: str,
    reference: str | None,
    *,
    today: date,
    has_reference: bool,
    sought: Sequence[str] = (),
) -> Said:
    """`reference` is an id, which an upload lacks. `sought` are the people of earlier turns."""
    if is_spelt_out(sentence) or not sentence:
        return Said(sentence)
    search, known = collection.labels(), collection.when_and_where()
    if sentence in roster_of(search).names and phrase_of(sentence):
        return Said("", labels=(person(sentence, "named"),))  # However plain or odd the name.
    about, rest, labels = collection.descriptions.of(reference or ""), sentence, list[Label]()

    def take(found: Iterable[tuple[Span, Label]]) -> None:
        nonlocal rest
        taken = list(found)
        labels.extend(label for _, label in taken)
        rest = without_spans(rest, [span for span, _ in taken])

    take(quotations_in(rest, search))
    marks = list(marks_in(rest))
    take(each for each in marks if search.count(each[1].match))
    unmet = [unused(m.text, "no picture is marked so") for _, m in marks if m not in labels]
    take(people_in(rest, search, known, sought, about[0].labels.people))
    filters = read_filters(rest, known, about, today)
    # "Marta" and "Paris" may name albums too, but a person's tag and GPS know better.
    is_one_name = not filters.rest and not (filters.after or filters.before)
    if not is_one_name and (whole := whole_label(sentence, search, has_reference=has_reference)):
        return Said("" if whole.field in ("name", "camera") else sentence, labels=(whole,))
    rest = filters.rest
    take(codes_in(rest, search))
    labels += words_in(rest, search, filters.absent_places, has_reference=has_reference)
    matched = {word for label in labels for word in folded(label.text).split()}
    for place in filters.absent_places:
        if matched.isdisjoint(folded(place).split()):
            unmet.append(unused(place, "no picture is from there"))
    if town := (filters.place or "").partition(",")[0]:
        names = [name for name, proper in known.place_names.items() if proper == town]
        typed = [name for name in names if f" {name} " in f" {folded(sentence)} "]
        if typed and (
            named := label_of(search, "place", town, Match(FIELDS, (phrase_of(town), *typed)))
        ):
            labels.append(named)
    where = Where(
        after=filters.after, before=filters.before, month=filters.month, place=filters.place
    )
    return Said(rest, where, tuple(dict.fromkeys(labels)), (*unmet, *filters.unmet))
