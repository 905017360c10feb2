"""A 256-bit perceptual hash, by which a model knows the scans that it was trained on.

It survives another file format, compression, resizing, mirroring and a screen border, but not a
crop. The picture cannot be rebuilt from it.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from bussie.scans.geometry import Grey, resize

_MAX_DIFFERING_BITS = 40  # unrelated scans differ in about 128
_MIRRORED = int("aaaa" * 16, 16)  # mirroring turns the sign of every other column of the spectrum


def fingerprint(tissue: Grey) -> str:
    spectrum = cv2.dct(resize(tissue, 64, 64).astype(np.float32))[1:17, 1:17]
    return np.packbits(spectrum > np.median(spectrum)).tobytes().hex()


def is_among(candidate: str, fingerprints: Iterable[str]) -> bool:
    bits = int(candidate, 16)
    return any(
        min(differing.bit_count(), (differing ^ _MIRRORED).bit_count()) <= _MAX_DIFFERING_BITS
        for differing in (bits ^ int(known, 16) for known in fingerprints)
    )
