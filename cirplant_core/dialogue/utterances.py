"""Turns a typed sentence into the moves that it stands for, and looks up its filters."""

from collections.abc import Callable
from datetime import date

from ..errors import CirplantError
from ..language.conversation import LAST, Command, parse_utterance
from ..search import Searcher
from . import moves
from .goal import Goal, advance
from .history import History
from .pictures import Picture, Pictures

_PLAIN_COMMANDS: dict[Command | None, moves.Move | moves.More] = {
    Command.UNDO: moves.Undo(),
    Command.REDO: moves.Redo(),
    Command.MORE: moves.More(),
    Command.NONE_OF_THESE: moves.Decline(),
}


def moves_in(
    say: moves.Say, result_at: Callable[[int], Picture], shown: int, history: History
) -> list[moves.Move | moves.More]:
    """Return the moves of the clicks that would do the same, such as a pick for "like 3".

    So many results are `shown`, and `result_at` gives each by its position from 0.
    """

    def result(number: int) -> Picture:
        if number != LAST and not 1 <= number <= shown:
            raise CirplantError(f"There is no result {number}. They run from 1 to {shown}.")
        return result_at(shown - 1 if number == LAST else number - 1)

    utterance = parse_utterance(say.sentence, shown)
    found: list[moves.Move | moves.More] = []
    if utterance.command is Command.NOT_THIS:
        found += _not_this(history, result(1) if shown else None)
    found += [moves.Reject(picture=result(number)) for number in utterance.rejected]
    starts_over = utterance.command is Command.START_OVER
    names_pictures = utterance.picked is not None or utterance.liked
    if say.sentence and not (utterance.words or names_pictures or starts_over):
        command = _PLAIN_COMMANDS.get(utterance.command)
        return [command] if command and not found else found
    if utterance.command is Command.UNDO and history.head:  # As in "go back, and make it red".
        found.append(moves.TakeBack())
    pick = None if utterance.picked is None else moves.Pick(picture=result(utterance.picked))
    said = moves.Say(
        sentence=say.sentence,
        reword=say.reword,
        words=utterance.words,
        corrects=utterance.corrects and pick is None,
        starts_over=starts_over,
        pick=pick,
        likes=tuple(map(result, utterance.liked)),
    )
    return [*found, said]


def _not_this(history: History, first: Picture | None) -> list[moves.Move]:
    """Straight after a pick, "this" is the picked picture. Otherwise it is the first result."""
    move = history.step.move
    if isinstance(move, moves.Pick) and not history.step.changes:
        rejection = [moves.Reject(picture=move.picture)] if move.picture.id else []
        return [moves.TakeBack(), *rejection]
    if first is None:
        raise CirplantError("There is no result to leave out yet. Say what you are looking for.")
    return [moves.Reject(picture=first)]


def with_filters(say: moves.Say, goal: Goal, searcher: Searcher, pictures: Pictures) -> moves.Say:
    """With its dates, places and labels looked up. `goal` is what the sentence goes on from."""
    if say.pick:
        goal = advance(goal, say.pick)
    reference = pictures.id_of(goal.reference)
    context = moves.Provisional(
        said_on=date.today(),
        reference=reference,
        has_upload=goal.reference is not None and not reference,
        sought=tuple(label.text for label in goal.labels if label.is_wanted_person),
    )
    filtering = _look_up_filters(say, context, searcher)
    may_change = pictures.is_unsettled() or (filtering and filtering.unmet)
    provisional = context if may_change else None
    return say.model_copy(update={"filtering": filtering, "provisional": provisional})


def _look_up_filters(
    say: moves.Say, context: moves.Provisional, searcher: Searcher
) -> moves.Filtering | None:
    parsed = searcher.parse(
        say.sentence if say.words is None else say.words,
        context.reference,
        context.said_on,
        has_upload=context.has_upload,
        sought=context.sought,
    )
    where = parsed.where
    if not (where.has_date_or_place or parsed.labels or parsed.unmet):
        return None
    when = moves.When(after=where.after, before=where.before, month=where.month)
    return moves.Filtering(
        rest=parsed.rest,
        when=when if where.is_dated else None,
        place=where.place,
        unmet=parsed.unmet,
        labels=parsed.labels,
    )


def reread_filters(history: History, searcher: Searcher) -> History:
    """The dialogue with its provisional sentences read as the collection is now."""

    def current(move: moves.Move) -> moves.Move:
        if not (isinstance(move, moves.Say) and move.provisional):
            return move
        try:
            filtering = _look_up_filters(move, move.provisional, searcher)
        except CirplantError:  # As when "her" has since come to mean two people.
            return move
        return move.model_copy(update={"filtering": filtering})

    if all(step.move == current(step.move) for step in history.steps):
        return history
    return History(
        moves.LogEntry(step=entry.step, moves=list(map(current, entry.moves)))
        for entry in history.entries
    )
