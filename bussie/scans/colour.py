"""Tell colour Doppler and elastography from a tint, a logo or coloured callipers."""

import cv2
import numpy as np

from bussie.scans.geometry import Colour, Mask

_MAX_SIDE_PX = 640
_MIN_CHROMA = 32  # levels away from the scan's own tint
_WIDE_SHARE = 0.12
_FLOW_SHARE = 0.0012
_MAX_PATCHES = 60
_EDGE = 0.15  # logos, body markers and colour bars keep to the edges


def colour_objection(tissue: Colour) -> str | None:
    shrink = min(_MAX_SIDE_PX / max(tissue.shape), 1)
    if shrink < 1:
        tissue = cv2.resize(tissue, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    if not np.ptp(tissue, axis=2).max() > _MIN_CHROMA / 2:
        return None
    coloured = _off_tint(tissue) > _MIN_CHROMA
    # Callipers, text and outlines are thin; flow and stiffness maps are solid.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    solid = cv2.morphologyEx(coloured.astype(np.uint8), cv2.MORPH_OPEN, disc)
    if solid.mean() > _WIDE_SHARE:
        return (
            "The picture is largely in colour, like elastography, colour Doppler or a photograph; "
            "give the grey-scale ultrasound picture."
        )
    _, patches = cv2.connectedComponents(coloured.astype(np.uint8))
    areas = np.bincount(patches[solid > 0])
    largest = [label for label in np.argsort(-areas)[:_MAX_PATCHES] if areas[label]]
    flow = sum(areas[label] for label in largest if not _is_mark(tissue, patches == label, solid))
    if flow > _FLOW_SHARE * solid.size:
        return (
            "The scan carries a colour overlay, like colour Doppler or elastography; "
            "give the grey-scale picture."
        )
    return None


def _is_mark(tissue: Colour, patch: Mask, solid: np.ndarray) -> bool:
    """Whether a coloured patch is a logo at the edge, or strokes such as callipers and letters."""
    points = np.argwhere(patch)
    y, x = points.mean(axis=0) / patch.shape
    if min(x, y, 1 - x, 1 - y) < _EDGE and len(points) < 0.04 * patch.size:
        return True
    depth = cv2.distanceTransform(patch.astype(np.uint8), cv2.DIST_L2, 3)
    is_one_ink = tissue[depth > 1.5].std(axis=0).max() < 12
    is_ragged = len(points) < 0.85 * cv2.contourArea(cv2.convexHull(points.astype(np.int32)))
    thick_share = solid[patch].mean()
    is_stroke = thick_share < 0.45 or (is_one_ink and (is_ragged or thick_share < 0.7))
    return bool(depth.max() < 5.5 and is_stroke)


def _off_tint(tissue: Colour) -> np.ndarray:
    """Each pixel's distance from the tint: one hue whose strength depends on brightness alone."""
    planes = cv2.cvtColor(tissue, cv2.COLOR_RGB2YCrCb).astype(np.float32)
    chroma, band = planes[..., 1:] - 128, (planes[..., 0] // 16).astype(int)
    typical = np.median(chroma[band > 0], axis=0) if band.any() else np.zeros(2)
    strength = float(np.hypot(*typical))
    if strength < 3:
        return np.asarray(np.linalg.norm(chroma, axis=2))
    hue = typical / strength
    along, across = chroma @ hue, chroma @ np.array([-hue[1], hue[0]])
    usual = np.array([np.median(along[band == b]) if (band == b).any() else 0 for b in range(16)])
    # Grey text and marks on a tinted scan lie between no colour and the usual strength.
    beyond = along - np.clip(along, 0, np.clip(usual, 0, 3 * strength + 10)[band])
    return np.asarray(np.hypot(beyond, across))
