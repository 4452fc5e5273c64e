"""Named vectors, and faiss search over all or some of them."""

from .faiss_index import FaissIndex
from .names import composed, span_below
from .vectors import Hit, VectorIndex, inner

__all__ = ["FaissIndex", "Hit", "VectorIndex", "composed", "inner", "span_below"]
