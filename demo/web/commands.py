"""What the Search page asks for, as a dialogue's moves. Each command is one step of Undo."""

from typing import Literal

from pydantic import BaseModel, Field

from cirplant_core import Dialogue, Searcher, images
from cirplant_core.dialogue import SUGGESTIONS, When, moves
from cirplant_core.search import UPLOAD_SIDE, checked_box, clean_sentence

from .dataset_views import showable_pairs
from .limits import Refusal
from .service import SearchService

_LOOK_ALIKES = 5  # With the reference, they make a subset of six.
_COMMANDS_THAT_ADD_A_STEP = (
    "say", "reword", "choose", "pick", "like", "follow", "around", "subset",
)  # fmt: skip


class SettingsChange(BaseModel):
    """New settings for a dialogue. What is left out stays as it is."""

    composer: str | None = None  # A key of the registry.
    weight: float | None = Field(default=None, ge=0, le=1)
    memory: bool | None = None
    folder: str | None = Field(default=None, max_length=4096)
    when: When | None = None
    place: str | None = Field(default=None, max_length=300)


class Command(BaseModel):
    """One action of a person. `do` says which, and so which of the other fields are read."""

    do: Literal[
        "say", "reword", "more", "pick", "like", "undo", "redo", "go", "pin", "around", "subset",
        "unpin", "reject", "drop", "edit", "set", "follow", "point", "choose", "decline",
    ]  # fmt: skip
    step: int | None = None  # The step that the page was showing. Without it, the latest.
    version: int | None = None  # How many entries the dialogue had when the page last saw it.
    text: str = ""  # A sentence, a suggestion, a picture's id or a chip's new words.
    key: str = ""  # The chip to drop or edit.
    role: Literal["change", "keep", "remove", "replace"] = "change"  # Of an edited chip.
    alone: bool = False  # Whether a rejected picture's look-alikes are to stay.
    ids: list[str] = []  # The pictures to pin.
    passed: list[str] = Field(default=[], max_length=SUGGESTIONS)  # Suggestions read past.
    box: list[float] | None = None  # Left, top, right and bottom of the reference; None is all.
    number: int = 0  # The step to go to, or the id of the pair to follow.
    settings: SettingsChange = SettingsChange()
    beside: str | None = None  # The key of a second composer, for the reply's standings.


def settings_move(service: SearchService, change: SettingsChange) -> moves.Configure:
    """The move that makes this change, if the server allows it."""
    composer = service.composers.get(change.composer).name if change.composer else None
    has_dates = change.when not in (None, When())
    if has_dates or change.place:
        service.check_dates_and_places()
    return moves.Configure(
        composer=composer,
        weight=change.weight,
        memory=change.memory,
        folder=change.folder,
        when=change.when,
        place=change.place,
    )


def moves_for(
    service: SearchService, talk: Dialogue, command: Command
) -> list[moves.Move | moves.More]:
    """The moves that carry out a command, after checking it against the server's limits."""
    if command.do != "more":
        service.check_length(talk, adds_step=command.do in _COMMANDS_THAT_ADD_A_STEP)
    text = command.text

    match command.do:
        case "say" | "reword":
            service.limits.check_sentence(text)
            return [moves.Say(sentence=clean_sentence(text), reword=command.do == "reword")]
        case "choose":
            return [moves.Tap(phrase=text, passed=tuple(command.passed))]
        case "decline":
            return [moves.Decline(phrases=tuple(command.passed))]
        case "pick":
            return [moves.Pick(picture=talk.pictures.picture(text))]
        case "like":
            return [moves.Like(picture=talk.pictures.picture(text))]
        case "reject":
            return [moves.Reject(picture=talk.pictures.picture(text), alone=command.alone)]
        case "point":
            box = None if command.box is None else checked_box(command.box)
            return [moves.Point(box=box)]
        case "drop" | "edit":
            return [*_change_chip(service, talk, command)]
        case "undo":
            return [moves.Undo()]
        case "redo":
            return [moves.Redo()]
        case "go":
            return [moves.Go(step=command.number)]
        case "pin":
            return [talk.pin_of(command.ids)]
        case "around":
            return [*_pin_look_alikes(service, talk, text)]
        case "subset":
            return [talk.pin_of(command.ids), *_make_reference(talk, command.ids[0])]
        case "unpin":
            return [moves.Pin(pictures=())]
        case "set":
            return [settings_move(service, command.settings)]
        case "follow":
            return [*_follow_pair(service, talk, command.number)]
        case "more":
            return [moves.More()]


def _make_reference(talk: Dialogue, name: str) -> list[moves.Move]:
    """A pick, unless the picture is the reference already."""
    if talk.reference == name:
        return []
    return [moves.Pick(picture=talk.pictures.picture(name))]


def _pin_look_alikes(service: SearchService, talk: Dialogue, name: str) -> list[moves.Move]:
    """Pin the six around a picture. With no name, the five nearest to an uploaded reference."""
    reference = talk.history.goal.reference
    if not name and reference and reference.id is None:
        upload = images.decode(talk.upload(reference.hash), UPLOAD_SIDE)
        searcher = Searcher(talk.collection, service.composers.get("image-only"))
        hits = searcher.search(upload, "", _LOOK_ALIKES)
        return [talk.pin_of(hit.id for hit in hits)]
    six = talk.collection.subset_around(name)
    if talk.reference in six:
        return [talk.pin_of(six)]
    return [talk.pin_of(six), *_make_reference(talk, name)]


def _change_chip(service: SearchService, talk: Dialogue, command: Command) -> list[moves.Move]:
    keys = [chip.key for chip in talk.search().goal.all_chips]
    if command.key not in keys:
        return []  # A second click, or one that another overtook.
    service.limits.check_sentence(command.text)
    words = clean_sentence(command.text)
    if command.do == "drop" or not words:
        return [moves.Drop(key=command.key)]
    return [moves.Edit(key=command.key, role=command.role, text=words)]


def _follow_pair(service: SearchService, talk: Dialogue, pair_id: int) -> list[moves.Move]:
    """Go to the reference of one of the dataset's pairs, and say its sentence."""
    collection = talk.collection
    all_pairs = collection.dataset.pairs if collection.dataset else []
    matching = [pair for pair in all_pairs if pair.id == pair_id]
    if not (matching and showable_pairs(collection, matching, service.studies.secrets())):
        raise Refusal(404, "That pair is not on offer.")
    pair = matching[0]
    # A pair's sentence is all that is to be wanted of its reference.
    sentence = clean_sentence(pair.sentence)
    say = moves.Say(sentence=sentence, words=sentence, reword=True, stands_alone=True)
    return [*_make_reference(talk, pair.reference), say]
