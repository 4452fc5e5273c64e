"""What a dialogue stores: a log of typed actions, and the results last shown at each step."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ..composers import DEFAULT, WEIGHT
from ..search.labels import Label
from .picture import Picture


class When(BaseModel, frozen=True):
    """From `after` on, and before `before`. With neither, any time."""

    after: date | None = None
    before: date | None = None
    month: int | None = Field(default=None, ge=1, le=12)  # Of any year.


class Settings(BaseModel, frozen=True):
    composer: str = DEFAULT
    weight: float = WEIGHT
    memory: bool = True
    folder: str = ""
    when: When = When()
    place: str = ""


class Filtering(BaseModel, frozen=True):
    """A sentence's dates, places and labels as they were meant when it was said, and the rest."""

    rest: str
    when: When | None = None
    place: str | None = None
    unmet: tuple[str, ...] = ()
    labels: tuple[Label, ...] = ()


class Provisional(BaseModel, frozen=True):
    """What it takes to read a sentence's dates and places again, as the collection is later."""

    said_on: date
    reference: str | None
    has_upload: bool = False
    sought: tuple[str, ...] = ()  # The people whom earlier turns asked for.


class Start(BaseModel):
    """Always the first action. Only a dialogue of format 1 starts with pins or marks."""

    type: Literal["start"] = "start"
    collection: str
    picture: Picture | None
    settings: Settings
    pins: list[Picture] = []
    rejected: list[Picture] = []
    forgotten: list[str] = []


class Say(BaseModel):
    """Made from a step that is itself a typed sentence, it rewords that one."""

    type: Literal["say"] = "say"
    sentence: str
    filtering: Filtering | None = None
    # Words are a filter only if some picture has that date or place, and it may be yet to come.
    provisional: Provisional | None = None


class Choose(BaseModel, frozen=True):
    """A suggestion was tapped. It adds to the sentence before it, as a turn of its own."""

    type: Literal["choose"] = "choose"
    phrase: str
    passed: tuple[str, ...] = ()  # Suggestions that were read past on the way to it.
    among: tuple[Picture, ...] = ()  # The results on show, none of which was taken.


class Decline(BaseModel, frozen=True):
    """None of these suggestions fits the wanted picture."""

    type: Literal["decline"] = "decline"
    phrases: tuple[str, ...]


class Pick(BaseModel):
    type: Literal["pick"] = "pick"
    picture: Picture
    among: list[Picture] = []  # The results that it was chosen from, where that tells something.


class TakeBack(BaseModel):
    """Withdraw this step's last decline, or if it has none the step itself, and nothing else."""

    type: Literal["take back"] = "take back"


class Go(BaseModel):
    type: Literal["go"] = "go"
    step: int


class Pin(BaseModel):
    """No pictures means unpin."""

    type: Literal["pin"] = "pin"
    pictures: list[Picture]


class Reject(BaseModel):
    type: Literal["reject"] = "reject"
    picture: Picture


class Allow(BaseModel):
    """Lifts a rejection."""

    type: Literal["allow"] = "allow"
    picture: Picture


class Forget(BaseModel):
    type: Literal["forget"] = "forget"
    note: str  # Its key.


class Configure(BaseModel):
    """Changes the settings that it names, and leaves the others."""

    type: Literal["configure"] = "configure"
    composer: str | None = None
    weight: float | None = None
    memory: bool | None = None
    folder: str | None = None
    when: When | None = None
    place: str | None = None

    def applied_to(self, settings: Settings) -> Settings:
        named = {name: value for name, value in self if name != "type" and value is not None}
        return settings.model_copy(update=named)


class Undo(BaseModel):
    """Reverses the last entry that is still in force, whatever it did."""

    type: Literal["undo"] = "undo"


class Redo(BaseModel):
    type: Literal["redo"] = "redo"


Action = (
    Start | Say | Choose | Decline | Pick | TakeBack | Go | Pin | Reject | Allow | Forget
    | Configure | Undo | Redo
)  # fmt: skip


class LogEntry(BaseModel):
    """One thing that a person did. Its actions are stored, and undone, together."""

    step: int  # The step that it was made from.
    actions: list[Annotated[Action, Field(discriminator="type")]]


class Understood(BaseModel):
    """A part of the sentence, as the composer took it."""

    role: str
    text: str


class Contenders(BaseModel):
    """The likeliest pictures. With these, suggesting needs no new ranking."""

    basis: str = ""  # As for results. It also says in which index these are places.
    places: list[int] = []
    log_odds: list[float] = []


class Results(BaseModel):
    """What was last shown at a step."""

    pictures: list[Picture] = []
    basis: str = ""  # A digest of all that the ranking depended on. Empty if that is not known.
    asked: int = 0  # How many were asked for, which is more than were found while indexing.
    has_more: bool = True
    pinned: bool = False
    notices: list[str] = []
    tally: str = ""  # What the filter leaves.
    named: int = 0  # How many of the first pictures have a label that was named.
    understood: list[Understood] = []
    contenders: Contenders = Contenders()
    declined_after: list[int] = []  # For each decline, how many pictures were shown before it.

    def as_of(self, declines: int) -> "Results":
        """Without the pages that were brought by declines which have since been undone."""
        if len(self.declined_after) <= declines:
            return self
        count, earlier = self.declined_after[declines], self.declined_after[:declines]
        kept = {"pictures": self.pictures[:count], "asked": count, "declined_after": earlier}
        return self.model_copy(update=kept | {"has_more": True})
