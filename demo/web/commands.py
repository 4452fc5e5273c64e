"""What the Search page asks for, as a dialogue's moves. Each command is one step of Undo."""

from typing import Literal

from pydantic import BaseModel, Field

from cirplant_core import Dialogue
from cirplant_core.dialogue import SUGGESTIONS, Picture, moves
from cirplant_core.search.inputs import checked_box, clean_sentence

from .annotations import usable
from .limits import Refusal
from .service import NO_DATES_OR_PLACES, SearchService


class SettingsChange(BaseModel):
    """What is left out stays as it is. `composer` is a key of the registry."""

    composer: str | None = None
    weight: float | None = Field(default=None, ge=0, le=1)
    memory: bool | None = None
    folder: str | None = Field(default=None, max_length=4096)
    when: moves.When | None = None
    place: str | None = Field(default=None, max_length=300)


class Command(BaseModel):
    do: Literal[
        "say", "reword", "more", "pick", "like", "undo", "redo", "go", "pin", "around", "subset",
        "unpin", "reject", "drop", "edit", "set", "follow", "point", "choose", "decline",
    ]  # fmt: skip
    step: int | None = None  # The step that the page was showing. Without it, the latest.
    version: int | None = None  # How many entries the dialogue had when the page last saw it.
    text: str = ""  # A sentence, a suggestion, a picture's id or a chip's new words.
    key: str = ""  # A chip's.
    role: Literal["change", "keep", "remove", "replace"] = "change"
    alone: bool = False  # Whether a rejected picture's look-alikes are to stay.
    ids: list[str] = []
    passed: list[str] = Field(default=[], max_length=SUGGESTIONS)  # Suggestions read past.
    box: list[float] | None = None  # Left, top, right and bottom of the reference; None is all.
    number: int = 0  # A step or a pair.
    settings: SettingsChange = SettingsChange()
    beside: str | None = None


def configure(service: SearchService, change: SettingsChange) -> moves.Configure:
    composer = service.composers.get(change.composer).name if change.composer else None
    if (change.when not in (None, moves.When()) or change.place) and not service.dates_and_places:
        raise Refusal(403, NO_DATES_OR_PLACES)
    return moves.Configure(composer=composer, **change.model_dump(exclude={"composer"}))


def moves_for(
    service: SearchService, talk: Dialogue, command: Command
) -> list[moves.Move | moves.More]:
    growing = ("say", "reword", "choose", "pick", "like", "follow", "around", "subset")
    if command.do != "more":
        service.check_length(talk, grows=command.do in growing)
    collection = talk.collection
    text = command.text

    def picture(name: str) -> Picture:
        return talk.pictures.picture(name)

    def move_to(name: str) -> list[moves.Move]:
        return [] if talk.reference == name else [moves.Pick(picture=picture(name))]

    match command.do:
        case "say" | "reword":
            sentence = clean_sentence(service.check_sentence(text))
            return [moves.Say(sentence=sentence, reword=command.do == "reword")]
        case "choose":
            return [moves.Tap(phrase=text, passed=tuple(command.passed))]
        case "decline":
            return [moves.Decline(phrases=tuple(command.passed))]
        case "pick":
            return [moves.Pick(picture=picture(text))]
        case "like":
            return [moves.Like(picture=picture(text))]
        case "reject":
            return [moves.Reject(picture=picture(text), alone=command.alone)]
        case "point":
            return [moves.Point(box=None if command.box is None else checked_box(command.box))]
        case "drop" | "edit":
            if all(chip.key != command.key for chip in talk.search().goal.all_chips):
                return []  # A second click, or one that another overtook.
            words = clean_sentence(service.check_sentence(text))
            if command.do == "drop" or not words:
                return [moves.Drop(key=command.key)]
            return [moves.Edit(key=command.key, role=command.role, text=words)]
        case "undo":
            return [moves.Undo()]
        case "redo":
            return [moves.Redo()]
        case "go":
            return [moves.Go(step=command.number)]
        case "pin":
            return [talk.pin_of(command.ids)]
        case "around":
            six = collection.subset_around(text)
            return [talk.pin_of(six), *([] if talk.reference in six else move_to(text))]
        case "subset":
            return [talk.pin_of(command.ids), *move_to(command.ids[0])]
        case "unpin":
            return [moves.Pin(pictures=())]
        case "set":
            return [configure(service, command.settings)]
        case "follow":
            pairs = collection.dataset.pairs if collection.dataset else []
            asked = [pair for pair in pairs if pair.id == command.number]
            if not (asked and usable(collection, asked, service.studies.secrets())):
                raise Refusal(404, "That pair is not on offer.")
            # A pair's sentence is all that is to be wanted of its reference.
            sentence = clean_sentence(asked[0].sentence)
            say = moves.Say(sentence=sentence, words=sentence, reword=True, stands_alone=True)
            return [*move_to(asked[0].reference), say]
        case "more":
            return [moves.More()]
