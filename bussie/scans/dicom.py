"""Read a DICOM file's header and first frame. Other frames are decoded when asked for."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import pydicom
from pydicom import Dataset, uid
from pydicom.filereader import read_dataset, read_preamble

from bussie.errors import Refusal
from bussie.scans import limits
from bussie.scans.dicom_pixels import decode_frame
from bussie.scans.dicom_tags import check_modality, organ_objection, tissue_regions
from bussie.scans.scan import Scan

# These libraries quote the values of odd tags, patients' names among them.
warnings.filterwarnings("ignore", module=r"(pydicom|highdicom|bussie\.(scans|reports))\b")
for _library in ("pydicom", "highdicom", "pynetdicom"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)

_SYNTAX_OF_ENCODING = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


def read_dicom(open_file: Callable[[], BinaryIO], name: str) -> Scan:
    try:
        with open_file() as file:
            header = _read_header(file)
            pixels_at, has_pixels = file.tell(), bool(file.read(1))
        check_modality(header)
        if not has_pixels or "Rows" not in header:
            raise Refusal(
                "The DICOM file holds no pixels, or is cut off before them; export the picture."
            )
        limits.check_size(int(header.Columns), int(header.Rows))
        frame_count = max(int(header.get("NumberOfFrames") or 1), 1)
        if frame_count > limits.MAX_FRAMES:
            raise Refusal(
                f"The loop claims {frame_count:,} frames, over the limit of "
                f"{limits.MAX_FRAMES:,}; export a shorter one."
            )
        decode = partial(decode_frame, open_file, header, pixels_at)
        scan = Scan(name, decode(1), frame_count=frame_count, header=header, decode_frame=decode)
        regions, mm_per_pixel = tissue_regions(header, scan.grey)
        objection = organ_objection(header)
    except Refusal:
        raise
    except Exception:  # pydicom raises many types for broken data, and quotes tags in them.
        raise Refusal("The DICOM file is cut off or damaged; export it again.") from None
    return replace(scan, regions=regions, mm_per_pixel=mm_per_pixel, objection=objection)


def _read_header(file: BinaryIO) -> Dataset:
    """Leaves `file` at the pixel data element."""
    read_preamble(file, force=True)
    meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
    syntax = meta.get("TransferSyntaxUID")
    if syntax in uid.MPEGTransferSyntaxes:
        raise Refusal(
            "The loop uses video compression (MPEG or HEVC); export it as JPEG or uncompressed."
        )
    if syntax == uid.DeflatedExplicitVRLittleEndian:  # it would inflate without a limit
        raise Refusal("The DICOM file is deflated as a whole; export it uncompressed.")
    file.seek(0)
    header = pydicom.dcmread(file, force=True, stop_before_pixels=True)
    if not syntax:
        is_implicit, is_little_endian = header.original_encoding
        encoding = bool(is_implicit), bool(is_little_endian)
        header.file_meta.TransferSyntaxUID = _SYNTAX_OF_ENCODING[encoding]
    for tag in list(header.keys()):
        try:
            str(header[tag].value)
        except Exception:  # One unreadable tag must not cost the scan, now or in its report.
            del header[tag]
    return header
