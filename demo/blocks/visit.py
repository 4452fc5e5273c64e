"""One visitor's dialogue in the Blocks, and what each of their gestures does to it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from cirplant_core import CirplantError, Collection, Composer, Dialogue, Suggestion, decode_image

from ..web.limits import Limits, without_paths

PAGE = 12
_UPLOAD_SIDE, _PREVIEW_SIDE = 1024, 400


@dataclass
class Begun:
    talk: Dialogue
    upload: Image.Image | None  # A small copy, to show.
    changes: int = 0  # Undone ones included, since the dialogue's log keeps those too.


@dataclass
class Visit:
    photos: Collection
    composer: Composer
    limits: Limits
    dates_and_places: bool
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
    def upload(self) -> Image.Image | None:
        return self.dialogues[-1].upload if self.dialogues else None

    @property
    def has_more(self) -> bool:
        return self.count <= len(self.shown) < self.limits.results

    def _begin(self, reference: str | Image.Image | None, sentence: str | None = None) -> None:
        talk = Dialogue(
            self.photos,
            reference,
            composer=self.composer,
            dates_and_places=self.dates_and_places,
            lifetime=self.limits.lifetime,
        )
        if sentence is not None:
            talk.say(sentence, PAGE)
        preview = None
        if isinstance(reference, Image.Image):
            preview = reference.copy()
            preview.thumbnail((_PREVIEW_SIDE, _PREVIEW_SIDE))
        self.dialogues.append(Begun(talk, preview))
        self.look()

    def _count_a_change(self) -> None:
        self.limits.check_steps(self.dialogues[-1].changes)
        self.dialogues[-1].changes += 1

    def look(self, count: int = PAGE) -> None:
        """Fill the gallery for wherever the dialogue now stands."""
        self.count = min(count, self.limits.results)
        if talk := self.talk:
            self.shown = talk.shown(self.count)
            self.notices, self.suggestions = talk.notices, talk.suggestions()
            if not self.limits.is_for_the_owner:
                self.notices = list(map(without_paths, self.notices))
        else:
            self.shown, self.notices, self.suggestions = self.photos.ids[: self.count], [], []

    def more(self) -> None:
        self.look(self.count + PAGE)

    def say(self, sentence: str) -> None:
        self.limits.check_sentence(sentence)
        if (talk := self.talk) is None:
            if not sentence.strip():
                raise CirplantError("Describe a picture, or click one.")
            self._begin(None, sentence)
        elif sentence.strip():
            self._count_a_change()
            hits = talk.say(sentence, PAGE)
            is_next_page = bool(hits) and hits[0].id not in talk.shown(PAGE)
            self.look(self.count + PAGE if is_next_page else PAGE)

    def choose(self, text: str) -> None:
        """One that is no longer on offer was tapped twice, or just before the row changed."""
        found = [each for each in self.suggestions if each.text == text]
        if self.talk and found:
            self._count_a_change()
            self.talk.choose(found[0], PAGE)
            self.look()

    def pick(self, id: str) -> None:
        if self.talk is None:
            self._begin(id)
        elif id != self.talk.reference:
            self._count_a_change()
            self.talk.pick(id)
            self.look()

    def begin_from(self, upload: str) -> None:
        """The file is deleted, since Gradio would keep it, GPS position and all."""
        try:
            self.limits.check_uploads(sum(each.upload is not None for each in self.dialogues))
            self.limits.check_upload_size(Path(upload).stat().st_size)
            data = Path(upload).read_bytes()
        except OSError as error:
            raise CirplantError("The upload did not arrive whole. Upload it again.") from error
        finally:
            Path(upload).unlink(missing_ok=True)
        try:
            picture = decode_image(data, _UPLOAD_SIDE, max_pixels=self.limits.pixels)
        except CirplantError as error:
            raise CirplantError(f"Cannot use that file: {error}.") from error
        self._begin(picture)

    def toggle_pin(self) -> None:
        talk = self.talk
        if talk and talk.pinned:
            self._count_a_change()
            talk.unpin()
        elif talk and talk.reference:
            self._count_a_change()
            talk.pin(self.photos.subset_around(talk.reference))
        self.look()

    def undo(self) -> None:
        """Undoing what began a dialogue leads back to the one before it."""
        talk = self.talk
        if talk is None:
            return
        try:
            talk.say("go back", PAGE)
            is_over = not (talk.chips or talk.reference or self.upload or self.turns[0]["sentence"])
        except CirplantError:  # It is at its start.
            is_over = True
        if is_over:
            self.dialogues.pop()
        self.look()

    def start_over(self) -> None:
        self.dialogues.clear()
        self.look()
