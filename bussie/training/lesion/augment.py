"""Make a scan look as if another scanner or sonographer had taken it."""

import cv2
import numpy as np

from bussie.models.lesion.views import levelled
from bussie.scans.geometry import Box, Grey, Mask, components, resize
from bussie.scans.marks import draw_callipers, draw_text, random_box


def restyle(grey: Grey, mask: Mask, rng: np.random.Generator) -> Grey:
    """Change gain, contrast, sharpness and speckle, and add marks that say nothing of the class."""
    height, width = grey.shape
    values = (grey / np.float32(255)) ** np.float32(np.exp(rng.uniform(-0.45, 0.35)))
    depth_gain = np.interp(np.arange(height), np.linspace(0, height, 4), rng.normal(0, 0.15, 4))
    values *= np.exp(depth_gain)[:, None].astype(np.float32)
    if rng.random() < 0.35:
        values = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.6, 1.8))
    if rng.random() < 0.55:
        grain_px = rng.uniform(1.2, 3.0)
        shape = (int(height / grain_px) + 1, int(width / grain_px / rng.uniform(1, 2.5)) + 1)
        speckle = resize(rng.standard_normal(shape, np.float32), width, height)
        values += speckle * np.sqrt(values) * rng.uniform(0.03, 0.13)
    floor = rng.uniform(0, 0.12) * (rng.random() < 0.5)
    styled = levelled(np.clip((floor + 0.8 * values) * 255, 0, 255).astype(np.uint8))
    styled = cv2.convertScaleAbs(styled, alpha=rng.uniform(0.88, 1.12))
    if rng.random() < 0.4:
        box = Box.around(components(mask)[0]) if mask.any() else random_box(grey, rng)
        styled = draw_callipers(styled, box, rng)
    if rng.random() < 0.1:
        styled = draw_callipers(styled, random_box(grey, rng), rng)
    return draw_text(styled, rng) if rng.random() < 0.35 else styled


def reframe(grey: Grey, mask: Mask, rng: np.random.Generator) -> tuple[Grey, Mask]:
    """Zoom in without cutting a lesion, or zoom out by mirroring lesion-free tissue beside it."""
    height, width = grey.shape
    kept = Box.around(mask) if mask.any() else Box(width // 3, height // 4, width // 3, height // 3)
    if rng.random() < 0.3:
        left, right = int(kept.x * rng.uniform(0.3, 0.9)), int((width - kept.right) * 0.8)
        margins = ((0, int((height - kept.bottom) * rng.uniform(0, 0.5))), (left, right))
        return np.pad(grey, margins, "reflect"), np.pad(mask, margins)
    x = int(rng.uniform(0, min(kept.x, 0.22 * width)))
    y = int(rng.uniform(0, min(kept.y, 0.06 * height)))
    right = width - int(rng.uniform(0, min(width - kept.right, 0.22 * width)))
    bottom = height - int(rng.uniform(0, min(height - kept.bottom, 0.35 * height)))
    return grey[y:bottom, x:right], mask[y:bottom, x:right]


def without_lesion(grey: Grey, mask: Mask) -> Grey | None:
    """The tissue beside the lesions as a normal scan, so that no scanner means 'lesion'."""
    box, width = Box.around(mask), grey.shape[1]
    gap = width // 25
    side = max(grey[:, : max(box.x - gap, 0)], grey[:, box.right + gap :], key=np.size)
    if side.shape[1] < 0.3 * width:
        return None
    return np.hstack([side, side[:, ::-1]]) if side.shape[1] < 0.7 * len(side) else side


def jitter(box: Box, rng: np.random.Generator) -> Box:
    """The box as a rough outline or a quick hand would give it."""
    left, top, right, bottom = rng.normal(0.02, 0.09, 4).clip(-0.2, 0.3) * (box[2:] * 2)
    width, height = box.width + left + right, box.height + top + bottom
    return Box(round(box.x - left), round(box.y - top), max(round(width), 2), max(round(height), 2))


def darkest_patch(grey: Grey, mask: Mask, rng: np.random.Generator) -> Box | None:
    """A lesion-free box that is darker than its surroundings, as fat lobules and shadows are."""
    boxes = [random_box(grey, rng) for _ in range(30)]
    whole = Box.whole(grey)

    def around(box: Box) -> tuple[slice, slice]:
        grown = Box(box.x - box.width // 3, box.y - box.height // 3, *(5 * v // 3 for v in box[2:]))
        return grown.within(whole).slices

    free = [box for box in boxes if not mask[around(box)].any()]
    return min(free, key=lambda b: grey[b.slices].mean() - grey[around(b)].mean(), default=None)
