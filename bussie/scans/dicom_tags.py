"""What a DICOM header says about modality, organ, tissue region and scale."""

import math
import re

from pydicom import Dataset

from bussie.errors import Refusal
from bussie.scans.geometry import Box, Grey
from bussie.scans.limits import MIN_SIDE_PX
from bussie.scans.scan import Region
from bussie.scans.tissue import cuts_through_tissue

_MODALITIES = {"CT": "CT", "MR": "MR", "MG": "a mammogram", "SR": "a report", "SEG": "an outline"}
_READABLE_MODALITIES = ("US", "OT", "SC", "")  # a secondary capture is left to the guard
_BREAST = re.compile(r"BREAST|MAMM?A|MAMMO|AXILL|BRUST|\bSEINS?\b")
_OTHER_ORGANS = {
    "the heart": r"CARDI|HEART|\bT[ET]E\b",
    "a pregnancy": r"OBSTET|FETAL|FETUS|\bOB\b",
    "the abdomen": r"ABDOM|LIVER|KIDNEY|RENAL|GALLBL|PANCREA|SPLEEN",
    "the pelvis": r"PELVI|GYN|UTER|OVAR|BLADDER|PROSTAT|ENDOVAG|ENDORECT|ENDOCAV",
    "the thyroid or neck": r"THYROID|\bNECK",
    "the scrotum": r"SCROT|TESTI[SC]",
    "vessels": r"VASCULAR|CAROTID",
    "the head or eye": r"CRANIAL|\bHEAD|OPHTHALM",
    "muscles or joints": r"MUSCULOSK|\bMSK\b|KNEE|SHOULDER",
}
# PS3.3 C.8.5.5.1: a two-dimensional region, of tissue, measured in cm.
_FORMAT_2D, _TYPE_TISSUE, _UNIT_CM = 1, 1, 3
_PLAUSIBLE_MM_PER_PIXEL = (0.001, 5.0)


def check_modality(header: Dataset) -> None:
    modality = _text(header, "Modality")
    if modality not in _READABLE_MODALITIES:
        code = re.sub(r"\W", "", modality)[:8]
        raise Refusal(
            f"The DICOM file is {_MODALITIES.get(modality, 'another kind of image')} "
            f"(modality {code}), not ultrasound; give a breast ultrasound scan."
        )


def organ_objection(header: Dataset) -> str | None:
    """The most specific tag that names an organ decides. Free text is never quoted."""
    coded = " ".join(
        _text(item, "CodeMeaning") for item in header.get("AnatomicRegionSequence", [])
    )
    part = f"{_text(header, 'BodyPartExamined')} {coded}".strip()
    for text in (
        part,
        *(_text(header, k) for k in ("ImageType", "SeriesDescription", "StudyDescription")),
    ):
        if _BREAST.search(text):
            return None
        organ = next(
            (name for name, words in _OTHER_ORGANS.items() if re.search(words, text)), None
        )
        if text is part and part and not re.search("CHEST|THORAX|UNKNOWN|SMALL|OTHER", part):
            organ = organ or "another organ"
        if organ:
            return (
                f"The file's tags say that it shows {organ}; Bussie reads only breast ultrasound."
            )
    return None


def tissue_regions(header: Dataset, grey: Grey) -> tuple[tuple[Region, ...], float | None]:
    """The tissue regions from left to right, and the scale that they share.

    Tags that do not fit the picture give no region. Their scale holds only if the file says that
    it was cropped: after resizing it would give wrong millimetres.
    """
    items = [
        item
        for item in header.get("SequenceOfUltrasoundRegions") or []
        if item.get("RegionSpatialFormat") == _FORMAT_2D and _box(item).area
    ]
    tissue = [item for item in items if item.get("RegionDataType") == _TYPE_TISSUE] or items
    regions: list[Region] = []
    for item in sorted(tissue, key=lambda item: -_box(item).area):
        box = _box(item)
        is_own = all(box.within(other.box).area < 0.2 * box.area for other in regions)
        is_inset = bool(regions) and box.area < 0.25 * regions[0].box.area
        if is_own and not is_inset and min(box.width, box.height) >= MIN_SIDE_PX:
            regions.append(Region(box, _scale(item)))
    if not regions:
        return (), None
    scales = {region.mm_per_pixel for region in regions}
    shared = scales.pop() if len(scales) == 1 else None

    if "CROP" in _text(header, "ImageType") + _text(header, "DerivationDescription"):
        is_resized = re.search("RESIZ|SCAL|RESAMPL", _text(header, "DerivationDescription"))
        return (), None if is_resized else shared
    whole = Box.whole(grey)
    # Some scanners write the size, not the last index, as the far corner.
    slack = Box(0, 0, whole.width + 1, whole.height + 1)
    boxes = [region.box for region in regions]
    if any(box.within(slack) != box for box in boxes) or cuts_through_tissue(grey, boxes):
        return (), None
    return tuple(sorted(Region(box.within(whole), scale) for box, scale in regions)), shared


def _box(item: Dataset) -> Box:
    corners = ("MinX0", "MinY0", "MaxX1", "MaxY1")
    x0, y0, x1, y1 = (int(item.get(f"RegionLocation{corner}") or 0) for corner in corners)
    return Box(x0, y0, max(x1 - x0 + 1, 0), max(y1 - y0 + 1, 0))


def _scale(item: Dataset) -> float | None:
    """Millimetres per pixel, where pixels are square."""
    if any(item.get(f"PhysicalUnits{axis}Direction") != _UNIT_CM for axis in "XY"):
        return None
    x, y = (10 * abs(float(item.get(f"PhysicalDelta{axis}") or 0)) for axis in "XY")
    low, high = _PLAUSIBLE_MM_PER_PIXEL
    return x if low <= x <= high and math.isclose(x, y, rel_tol=0.02) else None


def _text(header: Dataset, keyword: str) -> str:
    return str(header.get(keyword) or "").strip().upper()
