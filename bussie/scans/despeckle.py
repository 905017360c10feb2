"""The median filter of the VGG16 paper."""

import math

import cv2
import numpy as np

from bussie.scans.geometry import Grey, resize

KERNEL_PX = 5
INPUT_PX = 224


def despeckle(pixels: Grey, *, kernel_px: int = KERNEL_PX) -> Grey:
    """Replace each pixel by the median around it: speckle goes, edges stay."""
    return cv2.medianBlur(np.ascontiguousarray(pixels), kernel_px)


def despeckled_input(tissue: Grey) -> Grey:
    """What `vgg16` receives, before it is copied to three channels and normalised."""
    return resize(despeckle(tissue), INPUT_PX, INPUT_PX)


def psnr_db(original: Grey, filtered: Grey) -> float:
    """Peak signal-to-noise ratio of `filtered` against `original`; infinite if they are equal."""
    error = float(np.mean((original.astype(np.float64) - filtered) ** 2))
    return 10 * math.log10(255**2 / error) if error else math.inf
