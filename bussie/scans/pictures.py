"""Decode PNG, JPEG, BMP, TIFF and WebP to 8-bit RGB."""

import io
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin, UnidentifiedImageError

from bussie.errors import Refusal
from bussie.scans.geometry import Colour
from bussie.scans.limits import MAX_PIXELS, check_size

FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP")
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")

# Pillow warns about large or odd files; both get a refusal of our own.
warnings.filterwarnings("ignore", module=r"PIL\.")


def decode_picture(file: BinaryIO) -> Colour:
    """The picture as a viewer shows it: upright, and black where it is transparent."""
    try:
        with Image.open(file, formats=FORMATS) as image:
            check_size(*image.size)
            if image.format != "MPO" and getattr(image, "is_animated", False):
                raise Refusal(
                    "The file holds several pictures; save each on its own, or the loop as DICOM."
                )
            return _to_rgb(ImageOps.exif_transpose(image))
    except Refusal:
        raise
    except UnidentifiedImageError:
        raise Refusal(
            "The file is not a picture that Bussie reads; "
            "export the scan as DICOM, PNG, JPEG, BMP, TIFF or WebP."
        ) from None
    except Image.DecompressionBombError:
        raise Refusal(
            f"The picture claims far more than the limit of {MAX_PIXELS // 10**6} megapixels; "
            "export it at the scanner's own size."
        ) from None
    except Exception:  # Pillow's decoders raise many types for broken data.
        raise Refusal("The picture is cut off or damaged; export it again.") from None


def to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Keep the top 8 of the bits in use: 16-bit files hold 8, 10, 12 or 16 bits of signal."""
    values = np.nan_to_num(values).clip(0, 2**16 - 1)
    if values.dtype.kind == "f":
        values = np.rint(values * 255 if values.max() <= 1 else values)
    depth = next(bits for bits in (8, 10, 12, 16) if int(values.max()) < 2**bits)
    return (values.astype(np.uint16) >> (depth - 8)).astype(np.uint8)


def encode_png(pixels: np.ndarray) -> bytes:
    """A PNG that says who wrote it, and nothing else."""
    buffer, text = io.BytesIO(), PngImagePlugin.PngInfo()
    text.add_text("Software", "Bussie")
    Image.fromarray(pixels).save(buffer, "PNG", compress_level=1, pnginfo=text)
    return buffer.getvalue()


def is_own_png(path: Path) -> bool:
    with path.open("rb") as file:
        return b"tEXtSoftware\0Bussie" in file.read(80)


def _to_rgb(image: Image.Image) -> Colour:
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(to_eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    return np.array(image.convert("RGB"))
