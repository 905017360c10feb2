"""Decode one DICOM frame to 8-bit RGB, reading no other frame."""

import io
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate, get_frame
from pydicom.pixels import apply_color_lut, as_pixel_options, get_decoder

from bussie.errors import Refusal
from bussie.scans.geometry import Colour
from bussie.scans.isolation import run_isolated
from bussie.scans.pictures import to_eight_bits

_PLUGINS = {
    **dict.fromkeys([uid.JPEGBaseline8Bit, uid.JPEG2000, uid.JPEG2000Lossless], "pillow"),
    **dict.fromkeys([uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1], "gdcm"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "pyjpegls"),
    uid.RLELossless: "pydicom",
    **dict.fromkeys(uid.UncompressedTransferSyntaxes, ""),
}
_NATIVE_PLUGINS = ("gdcm", "pyjpegls")  # these can end the whole process on a broken stream


def decode_frame(
    open_file: Callable[[], BinaryIO], header: Dataset, pixels_at: int, frame: int
) -> Colour:
    """`pixels_at` is where the pixel data element starts; frames count from 1."""
    syntax = header.file_meta.TransferSyntaxUID
    if syntax not in _PLUGINS:
        raise Refusal(
            "The DICOM file uses a compression that Bussie does not read; export it uncompressed."
        )
    try:
        with open_file() as file:
            file.seek(pixels_at + 4)
            vr = "OW" if syntax.is_implicit_VR else file.read(4)[:2].decode()
            file.seek(4, io.SEEK_CUR)
            return _to_rgb(_stored_values(file, header, vr, frame - 1), header)
    except Exception:  # The decoders raise many types for broken data.
        raise Refusal("The DICOM file's pixels are cut off or damaged; export it again.") from None


def decode(
    source: bytes | BinaryIO, syntax: str, index: int, options: dict[str, Any]
) -> np.ndarray:
    """YBR comes back as RGB already."""
    decoder = get_decoder(syntax)
    plugin = _PLUGINS[uid.UID(syntax)]
    return decoder.as_array(source, index=index, decoding_plugin=plugin, **options)[0]


def _stored_values(file: BinaryIO, header: Dataset, vr: str, index: int) -> np.ndarray:
    syntax = header.file_meta.TransferSyntaxUID
    options: dict[str, Any] = {
        **as_pixel_options(header),
        "pixel_keyword": "PixelData",
        "pixel_vr": vr,
    }
    if options["bits_allocated"] > 16 or options["samples_per_pixel"] not in (1, 3):
        raise ValueError("No ultrasound picture has such samples.")
    if not syntax.is_compressed:
        return decode(file, syntax, index, options)
    offsets = options.pop("extended_offsets", None)
    stream = get_frame(
        file, index, number_of_frames=options["number_of_frames"], extended_offsets=offsets
    )
    # A decoder believes the size in the stream, which the header's limits do not bind.
    size = _stream_size(stream, syntax)
    if size and size != (header.Columns, header.Rows):
        raise ValueError("The stream's size is not the header's.")
    arguments = (encapsulate([stream]), str(syntax), 0, options | {"number_of_frames": 1})
    is_native = _PLUGINS[syntax] in _NATIVE_PLUGINS
    return run_isolated(decode, *arguments) if is_native else decode(*arguments)


def _stream_size(stream: bytes, syntax: uid.UID) -> tuple[int, int] | None:
    if syntax == uid.RLELossless:
        return None
    if _PLUGINS[syntax] == "pillow":
        with Image.open(io.BytesIO(stream), formats=("JPEG", "JPEG2000")) as image:
            return image.size
    at = 2
    while stream[at + 1] not in (0xC0, 0xC1, 0xC2, 0xC3, 0xF7):  # a start-of-frame marker
        at += 1 if stream[at + 1] == 0xFF else 2 + int.from_bytes(stream[at + 2 : at + 4])
    return int.from_bytes(stream[at + 7 : at + 9]), int.from_bytes(stream[at + 5 : at + 7])


def _to_rgb(values: np.ndarray, header: Dataset) -> Colour:
    colours, bits = header.PhotometricInterpretation, int(header.BitsStored)
    if colours == "PALETTE COLOR":
        values = apply_color_lut(values, header)[..., :3]
        is_swapped = header.file_meta.TransferSyntaxUID == uid.ExplicitVRBigEndian
        if is_swapped and "RedPaletteColorLookupTableData" in header:
            values = values.byteswap()  # pydicom reads a plain table as little-endian
        return to_eight_bits(values)
    if colours == "MONOCHROME1":
        values = 2**bits - 1 - values.astype(np.int32)
    if 8 < bits < 16:
        values = values >> (bits - 8)
    values = to_eight_bits(values)
    return np.ascontiguousarray(values) if values.ndim == 3 else np.dstack([values] * 3)
