"""One visitor's dialogue in the Blocks, and what each of their gestures does to it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cirplant_core import CirplantError, Collection, Dialogue, Searcher, Suggestion
from cirplant_core.dialogue.pictures import current_ids

PAGE = 12


@dataclass
class Begun:
    talk: Dialogue
    upload: Path | None = None


@dataclass
class Visit:
    photos: Collection
    searcher: Searcher
    # An upload begins a new dialogue. The earlier ones stay here, as the way back for Undo.
    dialogues: list[Begun] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    count: int = PAGE

    @property
    def talk(self) -> Dialogue | None:
        return self.dialogues[-1].talk if self.dialogues else None

    @property
    def turns(self) -> list[dict[str, Any]]:
        """The finished turns, and then the open one."""
        turns = self.talk.export()["turns"] if self.talk else []
        if turns and turns[-1]["pick"]:
            turns.append({"reference": turns[-1]["pick"], "sentence": None})
        return turns

    @property
    def sentence(self) -> str | None:
        return turns[-1]["sentence"] if (turns := self.turns) else None

    @property
    def was_tapped(self) -> bool:
        return bool(self.talk and self.talk.history.step.choice)

    @property
    def upload(self) -> Path | None:
        return self.dialogues[-1].upload if self.dialogues else None

    def _begin(self, reference: str | Path | None) -> Begun:
        talk = Dialogue(self.photos, reference, composer=self.searcher.composer)
        talk.reads_filters = self.searcher.reads_filters
        return Begun(talk, reference if isinstance(reference, Path) else None)

    def look(self, count: int = PAGE) -> None:
        """Fill the gallery for wherever the dialogue now stands."""
        talk, self.count, self.notices, self.suggestions = self.talk, count, [], []
        if talk and (self.sentence is not None or talk.reference or self.upload):
            results = talk.results(count)
            self.shown = current_ids(self.photos, results.pictures)[:count]
            self.notices = [*results.notices, *filter(None, [results.tally])]
            self.suggestions = talk.on_offer()
        else:
            self.shown = self.photos.ids[:count]

    def more(self) -> None:
        self.look(self.count + PAGE)

    def say(self, sentence: str) -> None:
        if not (self.talk or sentence.strip()):
            raise CirplantError("Describe a picture, or click one.")
        begun = self.dialogues[-1] if self.dialogues else self._begin(None)
        begun.talk.say(sentence, PAGE)
        self.dialogues = self.dialogues or [begun]
        self.look()

    def choose(self, text: str) -> None:
        """One that is no longer on offer was tapped twice, or just before the row changed."""
        if self.talk and (found := [each for each in self.suggestions if each.text == text]):
            self.talk.choose(found[0], PAGE)
            self.look()

    def pick(self, id: str) -> None:
        if self.talk is None:
            self.dialogues.append(self._begin(id))
        elif id != self.talk.reference:
            self.talk.pick(id)
        self.look()

    def begin_from(self, upload: str) -> None:
        self.dialogues.append(self._begin(Path(upload)))
        self.look()

    def undo(self) -> None:
        turns = self.turns
        if self.talk and (len(turns) > 1 or turns[0]["sentence"] is not None):
            self.talk.undo()
        elif self.dialogues:
            self.dialogues.pop()
        if self.talk and not (self.talk.reference or self.upload) and self.sentence is None:
            self.dialogues.pop()  # It began with words alone, and they have been taken back.
        self.look()

    def toggle_pin(self) -> None:
        if self.talk and self.talk.pinned:
            self.talk.unpin()
        elif self.talk and self.talk.reference:
            self.talk.pin(self.photos.subset_around(self.talk.reference))
        self.look()

    def start_over(self) -> None:
        self.dialogues.clear()
        self.look()
