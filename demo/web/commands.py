"""What the Search page asks for, as a dialogue's actions. Each command is one step of Undo."""

from typing import Literal

from pydantic import BaseModel, Field

from cirplant_core import Dialogue
from cirplant_core.dialogue import actions as a
from cirplant_core.dialogue.dialogue import SUGGESTIONS
from cirplant_core.dialogue.filters import overruled_by
from cirplant_core.dialogue.history import History
from cirplant_core.dialogue.picture_ids import current_id, picture_of
from cirplant_core.dialogue.rework import forgetting
from cirplant_core.search.inputs import clean_sentence

from .annotations import usable
from .limits import Refusal
from .service import NO_DATES_OR_PLACES, SearchService


class SettingsChange(BaseModel):
    """What is left out stays as it is. `composer` is a key of the registry."""

    composer: str | None = None
    weight: float | None = Field(default=None, ge=0, le=1)
    memory: bool | None = None
    folder: str | None = Field(default=None, max_length=4096)
    when: a.When | None = None
    place: str | None = Field(default=None, max_length=300)


class Command(BaseModel):
    do: Literal[
        "say", "more", "pick", "undo", "redo", "go", "pin", "around", "subset", "unpin",
        "reject", "allow", "forget", "set", "follow", "point", "choose", "decline",
    ]  # fmt: skip
    step: int | None = None  # The step that the page was showing. Without it, the latest.
    version: int | None = None  # How many entries the dialogue had when the page last saw it.
    text: str = ""  # A sentence, a suggestion, a picture's id or a note's key.
    ids: list[str] = []
    passed: list[str] = Field(default=[], max_length=SUGGESTIONS)  # Suggestions read past.
    box: list[float] | None = None  # Left, top, right and bottom of the reference; None is all.
    number: int = 0  # A step or a pair.
    settings: SettingsChange = SettingsChange()
    beside: str | None = None


def configure(service: SearchService, change: SettingsChange) -> a.Configure:
    composer = service.composers.get(change.composer).name if change.composer else None
    if (change.when not in (None, a.When()) or change.place) and not service.dates_and_places:
        raise Refusal(403, NO_DATES_OR_PLACES)
    return a.Configure(composer=composer, **change.model_dump(exclude={"composer"}))


def plan(service: SearchService, talk: Dialogue, command: Command, now: History) -> list[a.Action]:
    growing = ("say", "choose", "pick", "point", "follow", "around", "subset")
    service.check_length(now, grows=command.do in growing)
    collection, text = talk.collection, command.text

    def move_to(name: str) -> list[a.Action]:
        here = current_id(collection, now.reference) == name
        return [] if here else [talk.picking(now, picture_of(collection, name))]

    match command.do:
        case "say":
            return [talk.saying(now, service.check_sentence(text))]
        case "choose":
            return [talk.choosing(now, text, command.passed)]
        case "pick":
            return [talk.picking(now, picture_of(collection, text))]
        case "point":
            return talk.pointing(now, command.box)
        case "undo" | "redo":
            if command.version not in (None, len(now.entries)) or now.head != now.latest:
                raise Refusal(
                    409, "Another window has changed this dialogue. This is how it is now."
                )
            return [a.Undo() if command.do == "undo" else a.Redo()]
        case "go":
            return [] if command.number == now.head else [a.Go(step=command.number)]
        case "pin":
            return [talk.pinning(command.ids)]
        case "around":
            six = collection.subset_around(text)
            among_them = current_id(collection, now.reference) in six
            return [talk.pinning(six), *([] if among_them else move_to(text))]
        case "subset":
            return [talk.pinning(command.ids), *move_to(command.ids[0])]
        case "unpin":
            return [a.Pin(pictures=[])]
        case "reject":
            return [a.Reject(picture=picture_of(collection, text))]
        case "allow":
            rejected = now.step.marks.rejected
            return [
                a.Allow(picture=p) for p in rejected if text in (p.id, current_id(collection, p))
            ]
        case "forget":
            return forgetting(now, text[:20])
        case "set":
            change = configure(service, command.settings)
            return [*overruled_by(change, now), change]
        case "follow":
            pairs = collection.dataset.pairs if collection.dataset else []
            asked = [pair for pair in pairs if pair.id == command.number]
            if not (asked and usable(collection, asked, service.studies.secrets())):
                raise Refusal(404, "That pair is not on offer.")
            return [*move_to(asked[0].reference), a.Say(sentence=clean_sentence(asked[0].sentence))]
        case "decline":
            return talk.declining(now, command.passed)
        case "more":
            return []
