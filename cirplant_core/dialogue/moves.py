"""Everything that a person can do in a dialogue. A dialogue is stored as a log of these.

A front end fills in only what the person gave. `Dialogue.apply` adds the rest, such as what was
on show, so that a stored move means the same whenever it is replayed.
"""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ..composers import DEFAULT, WEIGHT
from ..search.labels import Label
from .pictures import Picture


class When(BaseModel, frozen=True):
    """From `after` on, and before `before`. With neither, any time."""

    after: date | None = None
    before: date | None = None
    month: int | None = Field(default=None, ge=1, le=12)  # Of any year.


class Settings(BaseModel, frozen=True):
    composer: str = DEFAULT
    weight: float = WEIGHT
    memory: bool = True
    dates_and_places: bool = True  # Off for strangers, who would learn when and where from them.
    # The filters that were set by hand.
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


class Start(BaseModel, frozen=True):
    """Always the first move."""

    type: Literal["start"] = "start"
    collection: str
    picture: Picture | None
    settings: Settings
    pins: tuple[Picture, ...] = ()
    rejected: tuple[Picture, ...] = ()


class Pick(BaseModel, frozen=True):
    """Makes a picture the reference. An upload also starts a new subject."""

    type: Literal["pick"] = "pick"
    picture: Picture
    # The results that it was chosen from, where that tells anything.
    among: tuple[Picture, ...] = ()


class Say(BaseModel, frozen=True):
    """A sentence was typed."""

    type: Literal["say"] = "say"
    sentence: str
    reword: bool = False  # Whether it takes the place of the sentence that it follows.
    # What is left without asides and results' numbers. A front end sets it to the whole sentence
    # to say that there are none, as for a dataset's sentence.
    words: str | None = None
    corrects: bool = False
    starts_over: bool = False  # Whether the reference and all that was said are given up.
    stands_alone: bool = False  # Whether earlier sentences about this reference are given up.
    pick: Pick | None = None
    likes: tuple[Picture, ...] = ()
    filtering: Filtering | None = None
    # Words are a filter only if some picture has that date or place, and it may be yet to come.
    provisional: Provisional | None = None

    @property
    def description(self) -> str:
        """The words for the composer, once dates, places and labels are taken out too."""
        if self.filtering:
            return self.filtering.rest
        return self.sentence if self.words is None else self.words


class Tap(BaseModel, frozen=True):
    """A suggestion was chosen."""

    type: Literal["choose"] = "choose"
    phrase: str
    # The suggestions that were read past on the way to it. None is those that are listed before it.
    passed: tuple[str, ...] | None = None
    among: tuple[Picture, ...] = ()  # The results on show, none of which was taken.


class Like(BaseModel, frozen=True):
    """A second picture that the result should resemble."""

    type: Literal["like"] = "like"
    picture: Picture


class Decline(BaseModel, frozen=True):
    """None of these suggestions or results fits the wanted picture."""

    type: Literal["decline"] = "decline"
    phrases: tuple[str, ...] | None = None  # None is those on offer.
    among: tuple[Picture, ...] = ()


class Drop(BaseModel, frozen=True):
    """Takes a chip out of the goal."""

    type: Literal["drop"] = "drop"
    key: str  # A chip's.


class Edit(BaseModel, frozen=True):
    """Gives a wish other words, or another role."""

    type: Literal["edit"] = "edit"
    key: str
    role: Literal["change", "keep", "remove", "replace"]
    text: str


class Forget(BaseModel, frozen=True):
    """How a chip was removed before dialogues of version 5: by its key, or else by its words.

    Unlike a `Drop`, it is nothing that `TakeBack` withdraws.
    """

    type: Literal["forget"] = "forget"
    key: str = ""
    words: str = ""
    wanted: bool = True


class Point(BaseModel, frozen=True):
    """Means only a part of the reference, or with None all of it."""

    type: Literal["point"] = "point"
    box: tuple[float, float, float, float] | None


class Pin(BaseModel, frozen=True):
    """No pictures means unpin."""

    type: Literal["pin"] = "pin"
    pictures: tuple[Picture, ...]


class Reject(BaseModel, frozen=True):
    """Leaves a picture out of all later results."""

    type: Literal["reject"] = "reject"
    picture: Picture
    alone: bool = False  # Whether its look-alikes stay, as the other frames of a burst may.


class Configure(BaseModel, frozen=True):
    """Changes the settings that it names, and leaves the others."""

    type: Literal["configure"] = "configure"
    composer: str | None = None
    weight: float | None = None
    memory: bool | None = None
    folder: str | None = None
    when: When | None = None
    place: str | None = None
    narrows: bool = False  # Whether the latest sentence's own dates and place hold as well.

    def applied_to(self, settings: Settings) -> Settings:
        named = {name: getattr(self, name, None) for name in Settings.model_fields}
        given = {name: value for name, value in named.items() if value is not None}
        return settings.model_copy(update=given)


class Go(BaseModel, frozen=True):
    """Returns to a step, on any branch."""

    type: Literal["go"] = "go"
    step: int


class TakeBack(BaseModel, frozen=True):
    """Withdraws this step's last decline or change of a chip, or else the step itself.

    Unlike `Undo`, it leaves pins, rejections and settings as they are.
    """

    type: Literal["take back"] = "take back"


class Undo(BaseModel, frozen=True):
    """Reverses the last entry that is still in force, whatever it did."""

    type: Literal["undo"] = "undo"


class Redo(BaseModel, frozen=True):
    type: Literal["redo"] = "redo"


class More(BaseModel, frozen=True):
    """Asks for the next page. It changes nothing, and so is never stored."""


StepMove = Start | Say | Tap | Pick | Like  # Each of these begins a step of the trail.
Amendment = Decline | Drop | Edit | Forget | Point  # These change the step that they are made at.
Setting = Pin | Reject | Configure  # These hold for the whole dialogue.
Move = StepMove | Amendment | Setting | Go | TakeBack | Undo | Redo


class LogEntry(BaseModel):
    """One thing that a person did. Its moves are stored, and undone, together."""

    step: int  # The step that it was made from.
    moves: list[Annotated[Move, Field(discriminator="type")]]
