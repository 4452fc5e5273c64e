"""The difference between a malformed file and a failure of the machine, which may pass."""

import re
import struct
import zlib

from PIL import Image, ImageCms

from ..errors import CirplantError

# What Pillow, libheif and imagecodecs raise on malformed data. MemoryError is not among them.
MALFORMED = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    UnboundLocalError,
    ValueError,
    struct.error,
    zlib.error,
    Image.DecompressionBombError,
    ImageCms.PyCMSError,
)
_NO_MEMORY = re.compile("out of memory|sufficient memory|allocate memory|bad_alloc", re.IGNORECASE)


class UnreadableImage(CirplantError):
    """A file has no picture that we can use. The message is the reason; callers add the file."""


def raise_if_transient(error: Exception) -> None:
    """Raise if a decoder's error is the machine's fault and not the file's.

    The file's bytes must be in memory already, so that an error number cannot be about the file.
    """
    # Decoders written in C report a lack of memory in words, under their usual type of error.
    if _NO_MEMORY.search(str(error)):
        raise MemoryError(str(error)) from error
    if isinstance(error, OSError) and error.errno:
        raise error
