"""Pictures as the page shows them, with copies and bursts of one shot stacked."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from cirplant_core import Collection
from cirplant_core.collection.near_copies import stacks

Tile = dict[str, Any]


def tile(collection: Collection, name: str) -> Tile:
    # The hash in the address lets a browser keep the picture for as long as it is unchanged.
    query = urlencode({"id": name, "v": collection.hash_of(name)[:8]})
    shown = {"id": name, "thumbnail": f"api/thumbnail?{query}", "image": f"api/image?{query}"}
    return {**shown, "offline": True} if collection.is_offline(name) else shown


def stacked_tiles(collection: Collection, names: Sequence[str]) -> list[Tile]:
    return [
        tile(collection, top) | {"stack": [tile(collection, name) for name in rest]}
        for top, *rest in stacks(collection, names)
    ]
