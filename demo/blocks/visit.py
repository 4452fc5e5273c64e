"""One visitor's dialogue in the Blocks, and what each of their gestures does to it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from cirplant_core import CirplantError, Collection, Composer, Dialogue, Suggestion, decode_image
from cirplant_core.dialogue import moves
from cirplant_core.search.inputs import clean_sentence

from ..web.limits import Limits, without_paths

PAGE = 12
_UPLOAD_SIDE, _PREVIEW_SIDE = 1024, 400


@dataclass
class Begun:
    talk: Dialogue
    upload: Image.Image | None  # A small copy, to show.
    has_opening: bool  # Whether a sentence began it, so that undoing that ends it.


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
        self.dialogues.append(Begun(talk, preview, has_opening=sentence is not None))
        self.look()

    def _apply(self, talk: Dialogue, move: moves.Move) -> None:
        self.limits.check_steps(len(talk.history.entries) - 1)
        page = talk.apply(move, k=PAGE if isinstance(move, moves.Say | moves.Tap) else 0)
        self.look(max(PAGE, len(page.results.pictures)))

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
            self._apply(talk, moves.Say(sentence=clean_sentence(sentence)))

    def choose(self, text: str) -> None:
        """One that is no longer on offer was tapped twice, or just before the row changed."""
        if self.talk and any(each.text == text for each in self.suggestions):
            self._apply(self.talk, moves.Tap(phrase=text))

    def pick(self, id: str) -> None:
        if self.talk is None:
            self._begin(id)
        elif id != self.talk.reference:
            self._apply(self.talk, moves.Pick(picture=self.talk.pictures.picture(id)))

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
            self._apply(talk, moves.Pin(pictures=()))
        elif talk and talk.reference:
            self._apply(talk, talk.pin_of(self.photos.subset_around(talk.reference)))

    def undo(self) -> None:
        talk = self.talk
        if talk and talk.history.can_undo:
            talk.apply(moves.Undo(), k=0)
            is_over = self.dialogues[-1].has_opening and not talk.history.can_undo
        else:
            is_over = True
        if is_over and self.dialogues:
            self.dialogues.pop()
        self.look()

    def start_over(self) -> None:
        self.dialogues.clear()
        self.look()
