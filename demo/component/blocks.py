"""A Gradio app that holds only the component."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import gradio as gr

from cirplant_core import Collection, Composer
from cirplant_core.datasets import Location

from ..web.limits import PRIVATE, PUBLIC
from .dialogue_search import DialogueSearch


def dialogue_blocks(
    photos: Collection,
    composer: Location | Composer | None = None,
    *,
    dates_and_places: bool = False,
    public: bool = True,
) -> gr.Blocks:
    """A Blocks around a `DialogueSearch`: `.launch()` it, or `.render()` it in your own Blocks."""
    add_search = partial(
        DialogueSearch, photos, composer, dates_and_places=dates_and_places, public=public
    )
    limits = PUBLIC if public else PRIVATE
    return _DialogueBlocks(add_search, limits.upload_bytes)


class _DialogueBlocks(gr.Blocks):
    def __init__(self, add_search: Callable[[], DialogueSearch], upload_bytes: int) -> None:
        super().__init__(title="cirplant", analytics_enabled=False, fill_width=True)
        self._add_search = add_search
        self._upload_bytes = upload_bytes
        with self:
            # Inside another's `with`, the component would join it at once, and again on `render`.
            if self.parent is None:
                add_search()

    def launch(self, *arguments: Any, **options: Any) -> Any:
        """Gradio's own route for uploads, which we do not use, would store a file of any size."""
        options.setdefault("max_file_size", self._upload_bytes)
        return super().launch(*arguments, **options)

    def render(self) -> Self:
        self._add_search()
        return self
