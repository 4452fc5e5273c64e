"""The benchmarks' data: half of Flickr8k, with dialogues and pairs about its photos.

`python -m benchmarks.flickr` builds the folder, and `Flickr` reads it.
"""

from .folder import Approach, Flickr, Half, Hunt, HuntTurn, Pair, photos_in_half

__all__ = ["Approach", "Flickr", "Half", "Hunt", "HuntTurn", "Pair", "photos_in_half"]
