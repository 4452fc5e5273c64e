"""The front ends, installed as cirplant_demo: pages, Blocks, command line and hosting."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import gradio as gr

    from cirplant_core import Collection, Composer
    from cirplant_core.datasets import Location

__all__ = ["dialogue_blocks"]


def dialogue_blocks(
    photos: "Collection",
    composer: "Location | Composer | None" = None,
    *,
    dates_and_places: bool = False,
    public: bool = True,
) -> "gr.Blocks":
    """The dialogue as Gradio components: `.launch()` it, or `.render()` it in your own Blocks."""
    from cirplant_core.collection import anonymous_view

    from .blocks.layout import DialogueBlocks  # Here, so that --help needs no Gradio.

    if not dates_and_places:
        photos = anonymous_view(photos)
    return DialogueBlocks(photos, composer, dates_and_places=dates_and_places, public=public)
