"""Telling a malformed file from a failure of the machine, which may pass."""

import re
import struct
import zlib

from PIL import Image, ImageCms

# What Pillow, libheif and imagecodecs raise on malformed data. MemoryError is not among them.
MALFORMED = (
    *(OSError, EOFError, SyntaxError, ValueError, TypeError, LookupError, ArithmeticError),
    *(RuntimeError, AssertionError, AttributeError, UnboundLocalError, struct.error, zlib.error),
    *(Image.DecompressionBombError, ImageCms.PyCMSError),
)
_NO_MEMORY = re.compile("out of memory|sufficient memory|allocate memory|bad_alloc", re.IGNORECASE)


def raise_if_passing(error: Exception) -> None:
    """For an error from bytes that are in memory, where an error number cannot be the file's fault.

    Decoders written in C report a lack of memory in words, under their usual type of error.
    """
    if _NO_MEMORY.search(str(error)):
        raise MemoryError(str(error)) from error
    if isinstance(error, OSError) and error.errno:
        raise error
