"""Finding a picture by turns: say what should differ, pick a result, go on from there."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from PIL import Image

from .. import images
from ..collection import Collection
from ..composers import Composer, open_composer
from ..datasets import Location
from ..errors import CirplantError, log
from ..index import Hit
from ..storage import content_hash
from .ranker import Ranker, present
from .store import Stored, Visitor
from .tree import Picture, Step, Tree

MAX_SENTENCE = 1000
MAX_PINS = 100
UPLOAD_SIDE = 1024
Reference = str | os.PathLike[str] | Image.Image | None


class Dialogue:
    """Every change is on disk when its method returns, and one that fails changes nothing.

    Members that docs/python.md leaves out are internal.
    """

    def __init__(
        self,
        collection: Collection,
        reference: Reference = None,
        *,
        composer: Location | Composer | None = None,
        memory: bool = True,
        _visitor: Visitor | None = None,
    ) -> None:
        self.collection, self.composer = collection, open_composer(composer)
        picture, upload = self._admit(reference)
        self.tree = Tree(
            collection=collection.key,
            steps={0: Step(picture=picture)},
            composer=self.composer.name,
            memory=memory,
        )
        self._attach(secrets.token_urlsafe(16))
        self.stored.create(self.tree, upload, _visitor)

    @classmethod
    def resume(
        cls, collection: Collection, id: str, *, composer: Location | Composer | None = None
    ) -> "Dialogue":
        talk = cls.__new__(cls)
        talk.collection = collection
        talk._attach(id)
        talk.tree = talk.stored.load()
        # A folder that was moved as a whole is known by its pictures.
        pictures = (step.picture for step in talk.tree.steps.values())
        if talk.tree.collection != collection.key and not any(
            present(collection, p) for p in pictures
        ):
            raise CirplantError("This dialogue is about another collection. Open that one.")
        talk.composer = open_composer(composer or talk.tree.composer)
        return talk

    def _attach(self, id: str) -> None:
        self.id, self.stored = id, Stored(id)
        self.notices: list[str] = []

    def _picture(self, name: str) -> Picture:
        return Picture(id=name, hash=self.collection.hash_of(name))

    def _admit(self, reference: Reference) -> tuple[Picture | None, tuple[str, bytes] | None]:
        if reference is None or isinstance(reference, str):
            return None if reference is None else self._picture(reference), None
        if isinstance(reference, Image.Image):
            pixels = images.upright_rgb(reference, UPLOAD_SIDE)
        else:
            path = Path(reference).expanduser()
            pixels = images.load(path, UPLOAD_SIDE)
            own = None
            with suppress(ValueError):
                own = path.resolve().relative_to(self.collection.root).as_posix()
            if name := self.collection.find(content_hash(path.read_bytes()), own):
                return self._picture(name), None
        jpeg = images.to_jpeg(pixels, UPLOAD_SIDE, quality=95)
        return Picture(id=None, hash=content_hash(jpeg)), (content_hash(jpeg), jpeg)

    @contextmanager
    def changing(self) -> Iterator[Tree]:
        tree = self.stored.load()  # Another window may have moved it on.
        tree.composer = self.composer.name
        yield tree
        self.stored.save(tree)
        self.tree = tree

    def ranker(self, tree: Tree | None = None, composer: Composer | None = None) -> Ranker:
        return Ranker(self.collection, composer or self.composer, tree or self.tree, self.stored)

    @property
    def reference(self) -> str | None:
        """The reference's id. None for an upload, a missing picture or words alone."""
        return present(self.collection, self.tree.steps[self.tree.turns()[-1].reference].picture)

    @property
    def pinned(self) -> list[str]:
        return [name for pin in self.tree.pins if (name := present(self.collection, pin))]

    def say(self, sentence: str, k: int = 12, *, weight: float | None = None) -> list[Hit]:
        """The best k for this turn. A second call before a pick rewords the turn."""
        if weight is not None and not 0 <= weight <= 1:
            raise CirplantError(f"The weight is {weight}. Use 0 (the picture) to 1 (the words).")
        # Half of a surrogate pair, as a cut emoji leaves behind, is not text to a tokenizer.
        text = " ".join(sentence[: 10 * MAX_SENTENCE].encode(errors="replace").decode().split())
        with self.changing() as tree:
            tree.go_to(tree.turns()[-1].reference)
            tree.add(Step(sentence=text[:MAX_SENTENCE]))
            tree.weight = tree.weight if weight is None else weight
            hits = self._show(tree, k)
        for notice in self.notices:
            log.warning("%s", notice)
        return hits

    def more(self, k: int = 12) -> list[Hit]:
        """The next page of this turn's results."""
        if self.stored.load().turns()[-1].said is None:
            return self.say("", k)
        with self.changing() as tree:
            return self._show(tree, k)

    def adjust(self, k: int = 12, **settings: Any) -> None:
        """Change fields of the tree, and show the open turn afresh as it now ranks."""
        with self.changing() as tree:
            for name, value in settings.items():
                setattr(tree, name, value)
            if (step := tree.steps[tree.head]).sentence is not None:
                step.shown = []
                self._show(tree, k)

    def _show(self, tree: Tree, k: int) -> list[Hit]:
        if k < 1:
            raise CirplantError(f"k is {k}. Ask for at least one result.")
        step, ranker = tree.steps[tree.head], self.ranker(tree)
        seen = {present(self.collection, picture) for picture in step.shown}
        hits = [hit for hit in ranker.hits(len(step.shown) + k) if hit.id not in seen][:k]
        step.shown = [*step.shown, *(self._picture(hit.id) for hit in hits)]
        step.pinned = bool(tree.pins)
        self.notices = ranker.notices()
        return hits

    def pick(self, id: str) -> None:
        """Make this image the next reference."""
        with self.changing() as tree:
            tree.add(Step(picture=self._picture(id)))

    def undo(self) -> None:
        """Take back the last `say` or `pick`."""
        with self.changing() as tree:
            if (parent := tree.steps[tree.head].parent) is None:
                raise CirplantError("There is nothing to undo: the dialogue is at its start.")
            tree.go_to(parent)

    def go_to(self, step: int) -> None:
        """Stand at an earlier step, or on another branch. What follows from there is a branch."""
        with self.changing() as tree:
            if step not in tree.steps:
                raise CirplantError("That turn is no longer in the dialogue. Reload the page.")
            tree.go_to(step)

    def pin(self, ids: Iterable[str]) -> None:
        """From now on rank exactly these, less the reference."""
        names = list(dict.fromkeys([ids] if isinstance(ids, str) else ids))
        if not 1 <= len(names) <= MAX_PINS:
            raise CirplantError(f"Pin between 1 and {MAX_PINS} images, not {len(names)}.")
        with self.changing() as tree:
            tree.pins = [self._picture(name) for name in names]

    def unpin(self) -> None:
        with self.changing() as tree:
            tree.pins = []

    def reject(self, id: str) -> None:
        """Not this one: leave it out from now on, and its close look-alikes sink."""
        with self.changing() as tree:
            tree.rejected = list(dict.fromkeys([*tree.rejected, self._picture(id)]))[-MAX_PINS:]

    def copy_for(self, visitor: Visitor) -> "Dialogue":
        """The same dialogue under a new id, so that a shared link's original stays as it is."""
        twin = Stored(secrets.token_urlsafe(16))
        twin.create(self.stored.load(), self.stored.upload(), visitor)
        return Dialogue.resume(self.collection, twin.id, composer=self.composer)

    def export(self) -> dict[str, Any]:
        """The turns that lead to where the dialogue stands, as JSON values."""
        tree = self.tree

        def picture(number: int | None, role: str) -> dict[str, str | None]:
            held = None if number is None else tree.steps[number].picture
            name = (present(self.collection, held) or held.id) if held else None
            return {role: name, f"{role}_hash": held.hash if held else None}

        turns = [
            picture(turn.reference, "reference")
            | {"sentence": tree.sentence(turn)}
            | picture(turn.pick, "pick")
            for turn in tree.turns()
            if turn.said or turn.pick or not turn.reference
        ]
        return {
            "format": "cirplant-dialogue",
            "version": 1,
            "collection": self.collection.location,
            "composer": self.composer.title,
            "pinned": self.pinned,
            "turns": turns,
        }
