"""A report's pictures: the tissue alone, with callipers and a scale bar."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from bussie.examinations.assessment import reported
from bussie.examinations.comparison import earlier_self
from bussie.examinations.finding import View
from bussie.examinations.record import Record
from bussie.reports.prose import long_date
from bussie.scans.geometry import Box, Colour, resize

_WIDTH_PX, _MAX_VIEWS = 900, 3
_INK = (255, 214, 10)


class KeyImage(NamedTuple):
    pixels: Colour
    caption: str


def key_images(record: Record) -> list[KeyImage]:
    """For each finding its views, its attached pictures, and its earlier self."""
    images = []
    for finding in reported(record):
        name = f"Finding {finding.number}"
        views = sorted(finding.views, key=lambda view: view is not finding.main_view)
        hour = f"{finding.clock} h" if finding.clock else None
        placed = ", ".join(filter(None, [name, finding.side, hour]))
        images += [_of_view(record, view, placed) for view in views[:_MAX_VIEWS]]
        for scan_id in finding.key_images:
            scan, result = record.source(scan_id).scan, record.results.get(scan_id)
            pixels = scan.at_frame((result and result.frame) or 1).pixels[scan.tissue.slices]
            kind = "in colour" if result and result.is_colour else "further picture"
            scale = record.scale_at(scan_id, scan.tissue)
            images.append(KeyImage(_with_scale_bar(pixels, scale), f"{name}, {kind}"))
        if record.prior and (earlier := earlier_self(record, finding)):
            then = record.prior.patient.date
            when = f"{name} on {long_date(then)}" if then else f"{name} before"
            images.append(_of_view(record.prior, earlier.main_view, when))
    return images


def _of_view(record: Record, view: View, name: str) -> KeyImage:
    scan = record.source(view.scan_id).scan.at_frame(view.frame or 1)
    tissue = scan.panes()[record.pane_at(view.scan_id, view.box)].tissue
    picture = _with_scale_bar(scan.pixels[tissue.slices], view.mm_per_pixel)
    for line in (np.array(view.axes) - tissue[:2]) * picture.shape[1] / tissue.width:
        for x, y in (
            np.linspace(line[0], line[1], max(int(math.dist(*line) / 14), 2)).astype(int).tolist()
        ):
            cv2.circle(picture, (x, y), 2, _INK, -1, cv2.LINE_AA)
        for end in line.astype(int).tolist():
            cv2.drawMarker(picture, end, _INK, cv2.MARKER_CROSS, 24, 3)
    return KeyImage(picture, f"{name}: {view.size}" if view.mm_per_pixel else f"{name}, no scale")


def _with_scale_bar(pixels: Colour, mm_per_pixel: float | None) -> Colour:
    zoom = _WIDTH_PX / max(pixels.shape[:2])
    picture = resize(pixels, *Box.whole(pixels).scaled(zoom, zoom)[2:])
    if mm_per_pixel:
        fitting = [mm for mm in (1, 2, 5, 10) if mm * zoom / mm_per_pixel < picture.shape[1] / 2]
        length_mm, y = max(fitting, default=1), len(picture) - 24
        end = 24 + round(length_mm * zoom / mm_per_pixel)
        for ink, thickness in (((0, 0, 0), 8), ((255, 255, 255), 3)):
            cv2.line(picture, (24, y), (end, y), ink, thickness)
            label = f"{length_mm} mm"
            cv2.putText(
                picture,
                label,
                (24, y - 14),
                cv2.FONT_HERSHEY_SIMPLEX,
                1,
                ink,
                thickness - 1,
                cv2.LINE_AA,
            )
    return picture
