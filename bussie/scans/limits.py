"""Limits on input, checked before anything is decoded. All lie far above what scanners produce."""

from bussie.errors import Refusal

MAX_PICTURE_BYTES = 100 * 2**20
MAX_DICOM_BYTES = 2 * 2**30
MAX_PIXELS = 25_000_000
MAX_SIDE_PX = 10_000
MIN_SIDE_PX = 32
MAX_FRAMES = 5_000


def check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise Refusal(
            f"The file has {size / 2**20:,.0f} MB, over the limit of {limit // 2**20:,} MB; "
            "export a single scan or a shorter loop."
        )


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE_PX:
        raise Refusal(
            f"The picture claims {width} × {height} pixels, over the limit of "
            f"{MAX_PIXELS // 10**6} megapixels or {MAX_SIDE_PX:,} a side; "
            "export it at the scanner's own size."
        )
    if min(width, height) < MIN_SIDE_PX:
        raise Refusal(
            f"The picture has only {width} × {height} pixels, under the {MIN_SIDE_PX} a side "
            "that reading needs; export it at the scanner's own size."
        )
