"""A physician's whole read: one or two views, and what they set themselves."""

import math
from dataclasses import dataclass, field

from bussie.errors import BussieError
from bussie.findings.descriptors import DESCRIPTORS
from bussie.findings.measurements import format_lengths
from bussie.findings.reading import Lesion, Reading
from bussie.scans.scan import Scan

MAX_NOTES_CHARACTERS = 1000


@dataclass
class Assessment:
    """The physician's own entries. Nothing here is ever filled in by a model."""

    side: str | None = None
    clock: int | None = None
    nipple_distance_cm: float | None = None
    category: str | None = None
    notes: str = ""
    descriptors: dict[Lesion, dict[str, str | None]] = field(default_factory=dict)
    """Only those that the physician set or cleared."""

    def descriptors_of(self, lesion: Lesion) -> dict[str, str | None]:
        chosen = self.descriptors.get(lesion, {})
        return {name: chosen.get(name, lesion.descriptors.get(name)) for name in DESCRIPTORS}

    @property
    def location(self) -> str:
        distance = self.nipple_distance_cm
        parts = (
            self.side and f"{self.side.lower()} breast",
            self.clock and f"{self.clock} o'clock",
            distance is not None and f"{distance:g} cm from the nipple",
        )
        return ", ".join(str(part) for part in parts if part)


@dataclass(frozen=True)
class View:
    scan: Scan
    reading: Reading
    """With the physician's changes, and the scale in force."""
    assessment: Assessment = field(default_factory=Assessment)
    removed_count: int = 0
    """How many of the model's outlines the physician removed."""

    @property
    def side(self) -> str | None:
        tagged = self.scan.tag("ImageLaterality") or self.scan.tag("Laterality")
        return self.assessment.side or {"L": "Left", "R": "Right"}.get(tagged)


@dataclass(frozen=True)
class Finding:
    """`first` carries the location, category and notes."""

    first: View
    second: View | None = None

    def __post_init__(self) -> None:
        if self.second is None:
            return
        if self.first.scan.patient_id != self.second.scan.patient_id:
            raise BussieError("These scans have different patient IDs, and cannot be combined.")
        if len({self.first.side, self.second.side} - {None}) > 1:
            raise BussieError("These scans show different sides, and cannot be one finding.")

    @property
    def views(self) -> list[View]:
        return [self.first] if self.second is None else [self.first, self.second]

    @property
    def risk(self) -> float:
        return max(view.reading.malignancy_risk for view in self.views)

    @property
    def caveats(self) -> list[str]:
        caveats = ["The higher risk of the two views; this rule is not validated."] * bool(
            self.second
        )
        if any(view.reading.frame for view in self.views):
            caveats.append("The risk of one frame chosen from a loop; this is not validated.")
        return caveats

    @property
    def dimensions(self) -> str | None:
        """Both axes of the first view's riskiest lesion, and the width across the second's."""
        if not (self.second and self.first.reading.lesions and self.second.reading.lesions):
            return None
        main, other = (
            view.reading.lesions[0].measurements for view in self.views if view.reading.lesions
        )
        lengths = [math.dist(*main.long_axis), math.dist(*main.short_axis)]
        across = math.dist(*(other.long_axis if other.is_parallel else other.short_axis))
        first_mm, second_mm = (view.reading.mm_per_pixel for view in self.views)
        if first_mm and second_mm:
            return format_lengths([*lengths, across * second_mm / first_mm], first_mm)
        third = format_lengths([across], second_mm)
        return f"{format_lengths(lengths, first_mm)}, and {third} in view 2"
