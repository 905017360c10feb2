"""The one entry for files: tell DICOM from pictures by content."""

import io
import math
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from bussie.errors import BussieError, Refusal
from bussie.scans import limits
from bussie.scans.pictures import decode_picture
from bussie.scans.scan import Region, Scan

HEAD_BYTES = 132


def read_scan(
    source: str | os.PathLike[str] | bytes,
    *,
    name: str | None = None,
    mm_per_pixel: float | None = None,
) -> Scan:
    """Decode a file, or its bytes, or raise `Refusal`. `mm_per_pixel` overrides its scale."""
    if mm_per_pixel is not None and not 0 < mm_per_pixel < math.inf:
        raise BussieError("The scale must be a positive number of mm per pixel.")
    try:
        if isinstance(source, bytes):
            scan = _decode(partial(io.BytesIO, source), name or "scan")
        else:
            path = Path(source)
            scan = _decode(lambda: path.open("rb"), name or path.name)
    except OSError as error:
        raise Refusal(f"The file cannot be opened ({error.strerror}); check its path.") from None
    if scan.frame_count == 1:
        check_not_blank(scan)
    if mm_per_pixel is None:
        return scan
    regions = tuple(Region(region.box, mm_per_pixel) for region in scan.regions)
    return replace(scan, mm_per_pixel=mm_per_pixel, regions=regions)


def check_not_blank(scan: Scan) -> None:
    if int(scan.grey.max()) - int(scan.grey.min()) < 4:
        raise Refusal("The picture is blank; export the scan again.")


def is_dicom(head: bytes) -> bool:
    """A DICOM file has a marker; a bare data set starts with a low tag of group 2 or 8."""
    is_bare = head[:2] in (b"\x02\x00", b"\x08\x00") and head[3:4] == b"\x00"
    return head[128:HEAD_BYTES] == b"DICM" or is_bare


def _decode(open_file: Callable[[], BinaryIO], name: str) -> Scan:
    with open_file() as file:
        head, size = file.read(HEAD_BYTES), file.seek(0, os.SEEK_END)
        file.seek(0)
        if not size:
            raise Refusal("The file is empty; export the scan again.")
        if not is_dicom(head):
            limits.check_bytes(size, limits.MAX_PICTURE_BYTES)
            return Scan(name, decode_picture(file))
    limits.check_bytes(size, limits.MAX_DICOM_BYTES)
    from bussie.scans.dicom import read_dicom  # pydicom is slow to import

    return read_dicom(open_file, name)
