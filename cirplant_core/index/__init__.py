"""Named vectors, and faiss search over all or some of them."""

from .faiss_index import FaissIndex
from .vectors import Hit, VectorIndex, composed, inner, span_below

__all__ = ["FaissIndex", "Hit", "VectorIndex", "composed", "inner", "span_below"]
