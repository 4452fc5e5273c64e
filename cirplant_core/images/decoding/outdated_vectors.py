"""Which stored vectors came from wrong pixels.

Release 0.1 ignored colour spaces, and left every TIFF to Pillow.
"""

from contextlib import suppress
from pathlib import Path

from ..faults import MALFORMED
from ..formats import format_of_file, heif_header, open_file
from .colour import colour_info, conversion_for
from .tiff import unusual_layout


def was_misread(path: Path) -> bool:
    """Whether release 0.1 gave other pixels for this file, or none for its format.

    Reads headers alone. A file that cannot be read was not misread.
    """
    with suppress(*MALFORMED), path.open("rb") as file:
        name = format_of_file(file)
        if name in ("RAW", "JXL") or (name == "TIFF" and unusual_layout(file)):
            return True
        if name in ("HEIF", "AVIF"):
            header = heif_header(file)
            return conversion_for(header.mode, header.info) is not None
        if name:
            image = open_file(name, file)
            return conversion_for(image.mode, image.info | colour_info(name, file)) is not None
    return False
