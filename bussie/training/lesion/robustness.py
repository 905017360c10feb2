"""Read a held-out scan again with callipers and text drawn on it, and inside a screen capture."""

import numpy as np

from bussie.models.base import Model
from bussie.scans.geometry import Box, Mask
from bussie.scans.marks import draw_callipers, draw_screen, draw_text, random_box
from bussie.scans.scan import Scan

EVERY_NTH_LESION = 5  # every normal scan is tried


def robustness_columns(model: Model, scan: Scan, masks: list[Mask], seed: int) -> dict[str, float]:
    rng, grey = np.random.default_rng(seed), scan.grey
    box = Box.around(masks[0]) if masks else random_box(grey, rng)
    pictures = {
        "marked": draw_text(draw_callipers(grey, box, rng), rng),
        "captured": draw_screen(grey, rng)[0],
    }
    columns = {}
    for name, picture in pictures.items():
        reading = model.read(Scan.from_grey(picture), explain=False, guard=False)
        columns[f"{name}_risk"] = reading.malignancy_risk
        columns[f"{name}_lesion_count"] = len(reading.lesions or [])
    return columns
