"""What the lesion model's backbone sees: an overview of the tissue, and close-ups."""

import math

import cv2
import numpy as np

from bussie.scans.geometry import Box, Grey, cut, resize
from bussie.scans.scan import Scan

OVERVIEW_PX = 308
CLOSE_UP_PX = 224
BLOCKS = (4, 8, 12)  # texture, parts and meaning
_SMALL_PX = 112
_BRIGHT_LEVEL = 175


def scan_area(scan: Scan) -> Box:
    """The tissue less its black floor, which a screen capture cannot tell from its border."""
    tissue = scan.tissue_grey
    has_echo = np.percentile(cv2.blur(tissue, (5, 5)), 80, axis=1) > 0.06 * _bright(tissue)
    depth = int(np.flatnonzero(has_echo)[-1]) + 1 if has_echo.any() else len(tissue)
    return scan.tissue._replace(height=max(depth, len(tissue) // 2))


def levelled(grey: Grey) -> Grey:
    """Undo the scanner's gain: bring bright tissue to one level."""
    return cv2.convertScaleAbs(grey, alpha=min(_BRIGHT_LEVEL / _bright(grey), 3.0))


def overview(grey: Grey) -> Grey:
    return resize(grey, OVERVIEW_PX, OVERVIEW_PX)


def small(picture: Grey) -> Grey:
    """The size at which training keeps pictures and outlines in memory."""
    return resize(picture, _SMALL_PX, _SMALL_PX)


def window_around(box: Box, picture: Box) -> Box:
    """The square that shows a lesion with the tissue around it.

    Size and place snap to coarse steps, so that nearly equal boxes share one close-up.
    """
    wanted = 1.3 * max(box.width, box.height) + 0.06 * math.sqrt(picture.area)
    side = round(1.15 ** round(math.log(wanted, 1.15)))
    step = side / 10
    x, y = (
        round(round(centre / step) * step - side / 2)
        for centre in (box.x + box.width / 2, box.y + box.height / 2)
    )
    return Box(x, y, side, side)


def close_up(grey: Grey, window: Box) -> Grey:
    return resize(cut(grey, window), CLOSE_UP_PX, CLOSE_UP_PX)


def box_map(box: Box, window: Box, side: int) -> np.ndarray:
    """(side, side) over `window`: the share of each cell that lies in `box`."""
    edges = np.arange(side)

    def covered(start: float, length: float) -> np.ndarray:
        return np.clip(np.minimum(edges + 1, start + length) - np.maximum(edges, start), 0, 1)

    x, y, width, height = (v * side / window.width for v in box.moved(-window.x, -window.y))
    return np.outer(covered(y, height), covered(x, width)).astype(np.float32)


def _bright(grey: Grey) -> float:
    return max(float(np.percentile(grey, 95)), 1.0)
