"""IPTC's fields, which it calls datasets, as JPEG and TIFF files hold them."""

import re

Datasets = dict[int, list[bytes]]  # By their number in the record that describes the picture.

_DATASET = re.compile(rb"\x1c(.)(.)(..)", re.DOTALL)  # Its record, number and length.
_DESCRIBING_RECORD, _DATE, _TIME = b"\2", 55, 60
_PHOTOSHOP_RESOURCE = b"8BIM\4\4"


def iptc_datasets(data: bytes) -> Datasets:
    """`data` is the datasets themselves, or Photoshop's resources, one of which holds them."""
    start, found = 0, Datasets()
    if (resource := data.find(_PHOTOSHOP_RESOURCE)) >= 0:
        name = resource + len(_PHOTOSHOP_RESOURCE)
        # The resource's name is padded to an even length, and four bytes of size follow it.
        start = name + (int.from_bytes(data[name : name + 1]) + 2) // 2 * 2 + 4
    while head := _DATASET.match(data, start):
        start = head.end() + int.from_bytes(head[3])
        if head[1] == _DESCRIBING_RECORD:
            found.setdefault(head[2][0], []).append(data[head.end() : start])
    return found


def iptc_created(datasets: Datasets) -> str:
    date, time = (datasets.get(number, [b""])[0] for number in (_DATE, _TIME))
    if not (day := re.fullmatch(rb"(\d{4})(\d\d)(\d\d)", date)):
        return ""
    written = b"-".join(part for part in day.groups() if int(part))  # 00 is "not known".
    if clock := re.match(rb"(\d\d)(\d\d)(\d\d)", time):
        written += b" " + b":".join(clock.groups())
    return written.decode()
