"""One patient's scans of one day, and every edit that a physician makes to them."""

import math
import os
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from bussie.errors import BussieError
from bussie.examinations import case_file
from bussie.examinations.assessment import usual_management
from bussie.examinations.entries import Ruler, Signature, Source
from bussie.examinations.finding import Finding, View
from bussie.examinations.outlining import Outlining
from bussie.examinations.patient import Patient
from bussie.outputs import replacing_file
from bussie.readings.measurements import Line
from bussie.scans.geometry import Box

_ENTRIES_OF_A_FINDING = (
    *("side", "clock", "region", "nipple_distance_cm", "kind", "associated", "category", "notes"),
)


class Examination(Outlining):
    """Make one with `read_examinations` or `open_examination`.

    Attributes:
        scans: Every picture, Doppler too.
        findings: The lesions that are proposed or kept, by their numbers.
        patient: The name, ID, dates and the rest, from the tags or set here.
        report: The indication, technique, management and other words for the whole report.
        prior: An earlier examination of the same patient, or None.

    Example:
        >>> (examination,) = bussie.read_examinations(["study.zip"])
        >>> examination.read(bussie.load_model())
        >>> examination.join(2, into=1)
        >>> examination.save("case.bussie")
    """

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Examination) and case_file.stored(self) == case_file.stored(other)

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"<Examination of {len(self.sources)} scans, {len(self.findings)} findings>"

    def add(self, source: Source) -> None:
        """A file that is here already changes nothing."""
        with self.lock:
            tagged = Patient.of(source.scan)
            others = [self.patient, *(Patient.of(scan) for scan in self.scans)]
            if cause := next(filter(None, map(tagged.differs_from, others)), None):
                raise BussieError(f"The {cause} differ, so this is another patient's scan.")
            for entries in self._all_entries():
                empty = {
                    name: value for name, value in tagged if not getattr(entries.patient, name)
                }
                entries.patient.update(**empty)
            self.sources.setdefault(source.id, source)

    def move(self, scan_id: str, to: "Examination") -> None:
        """Its outlines stay behind: the other examination reads it anew."""
        source, result, order = self.source(scan_id), self.results.get(scan_id), list(self.sources)
        if to is self or scan_id in to.sources:
            raise BussieError("That examination has this scan already.")
        own_date = Patient.of(source.scan).date
        if own_date and to.patient.date not in (None, own_date):
            raise BussieError("That examination is of another day; open it as a prior instead.")

        def bring_back() -> None:
            to._remove(scan_id)
            self.sources[scan_id] = source
            self.sources = {key: self.sources[key] for key in order if key in self.sources} | (
                self.sources
            )
            self.results |= {scan_id: result} if result else {}

        with self._editing("the move", bring_back):
            to.add(source)
            self.entries.forget_scan(scan_id)
            del self.sources[scan_id]
            self.results.pop(scan_id, None)

    def keep(self, number: int) -> None:
        with self._editing(f"keeping finding {number}"):
            self.finding(number).decision = "kept"

    def dismiss(self, number: int) -> None:
        with self._editing(f"dismissing finding {number}"):
            self.finding(number).decision = "dismissed"

    def dismiss_spot(self, spot_id: str) -> None:
        with self._editing("dismissing the area"):
            for spot in self.entries.spots:
                spot.is_settled |= spot.id == spot_id

    def describe(self, number: int, **entries: Any) -> None:
        """Set a finding's entries, or descriptors by their names, and so keep it."""
        with self._editing(f"the entry for finding {number}"):
            finding = self.finding(number).update(decision="kept")
            for name, value in entries.items():
                if name in _ENTRIES_OF_A_FINDING:
                    setattr(finding, name, value)
                else:
                    finding.descriptors = finding.descriptors | {name: value}

    def join(self, number: int, *, into: int) -> None:
        """Two findings are one lesion. The first view from another picture counts as the second
        plane. Where both have an entry, that of `into` stands."""
        with self._editing(f"joining findings {into} and {number}"):
            joined, main = self.finding(number), self.finding(into)
            if joined is main:
                raise BussieError("A finding cannot be joined to itself.")
            for name, plural in (("side", "sides"), ("category", "categories")):
                if len({getattr(each, name) for each in (joined, main)} - {None}) > 1:
                    raise BussieError(f"Findings {into} and {number} have different {plural}.")
            views = joined.views
            pictures = {self._picture_of(view) for view in main.views}
            has_both = any(view.is_second_plane for view in [*main.views, *views])
            if not has_both and self._picture_of(views[0]) not in pictures:
                views[0] = views[0].model_copy(update={"is_second_plane": True})
            for name in (*_ENTRIES_OF_A_FINDING, "prior_number", "prior_uid"):
                if getattr(main, name) == Finding.model_fields[name].default:
                    setattr(main, name, getattr(joined, name))
            main.update(
                decision="kept",
                views=main.views + views,
                notes="\n".join(dict.fromkeys(filter(None, [main.notes, joined.notes]))),
                descriptors=joined.descriptors | main.descriptors,
                key_images=list(dict.fromkeys(main.key_images + joined.key_images)),
            )
            self.entries.findings.remove(joined)

    def separate(self, view_id: str) -> None:
        """A view becomes a finding of its own, with a new number."""
        with self._editing("separating the view"):
            finding, view = self.view(view_id)
            if len(finding.views) > 1:
                finding.views.remove(view)
                alone = Finding(
                    number=self._next_number(),
                    views=[view.model_copy(update={"is_second_plane": False})],
                    rule=finding.rule,
                    side=self.source(view.scan_id).tagged_side,
                )
                self.entries.findings.append(alone)

    def set_plane(self, view_id: str, is_second_plane: bool) -> None:
        with self._editing("the plane"):
            self._change_view(view_id, is_second_plane=is_second_plane)

    def move_calliper(self, view_id: str, axis: int, line: Line) -> None:
        with self._editing("the calliper"):
            finding, view = self.view(view_id)
            axes = list(view.axes)
            axes[axis] = line
            self._change_view(view_id, axes=axes, has_own_callipers=True)
            finding.decision = "kept"

    def attach(self, number: int, scan_id: str, is_attached: bool = True) -> None:
        """Make a scan, such as a Doppler picture, one of a finding's key images."""
        with self._editing("the key image"):
            finding, source = self.finding(number), self.source(scan_id)
            others = [own for own in finding.key_images if own != scan_id]
            finding.update(
                decision="kept", key_images=[*others, source.id] if is_attached else others
            )

    def measure(self, scan_id: str, line: Line, *, frame: int | None = None) -> None:
        with self._editing("the measurement"):
            ruler = Ruler(scan_id=self.source(scan_id).id, frame=frame, line=line)
            self.entries.rulers.append(ruler)

    def remove_ruler(self, ruler_id: str) -> None:
        with self._editing("removing the measurement"):
            self.entries.rulers = [own for own in self.entries.rulers if own.id != ruler_id]

    def set_scale(self, scan_id: str, line: Line, length_mm: float) -> None:
        """By a line of known length, for the picture that it lies on or nearest to."""
        scale = length_mm / max(math.dist(*line), 1e-9)
        if not 0.001 <= scale <= 5:
            raise BussieError("That gives no possible scale; give the line's length in mm.")
        with self._editing("the scale"):
            pane = self.pane_at(scan_id, Box.spanning(*line))
            self.entries.scales.setdefault(scan_id, {})[pane] = scale
            for finding in self.entries.findings:
                for view in [view for view in finding.views if view.scan_id == scan_id]:
                    self._change_view(view.id, mm_per_pixel=self.scale_at(scan_id, view.box))

    def set_patient(self, **entries: Any) -> None:
        with self._editing("the patient's details"):
            self.patient.update(**entries)
            if self.prior and (cause := self.why_no_prior(self.prior)):
                raise BussieError(f"{cause} Close the prior first.")

    def write(self, **entries: Any) -> None:
        """Set the report's entries."""
        with self._editing("the report's entry"):
            self.report.update(**entries)
            if "management" in entries:
                self.report.usual_management = usual_management(self)

    def why_no_prior(self, other: "Examination") -> str | None:
        if cause := self.patient.differs_from(other.patient):
            return f"The {cause} differ, so the prior is another patient's."
        if not self.patient.is_same(other.patient):
            return "A prior needs the same ID, or the same name and date of birth."
        then, now = other.patient.date, self.patient.date
        return None if then and now and then < now else "A prior needs an earlier date."

    def set_prior(self, prior: Self | None) -> None:
        if prior is not None and (cause := self.why_no_prior(prior)):
            raise BussieError(cause)
        with self._editing("the prior"):
            if prior is not self.prior:
                self.prior = prior
                for finding in self.entries.findings:
                    finding.update(prior_number=None, prior_uid=None)

    def link(self, number: int, prior_number: int | None) -> None:
        """To its earlier self; 0 says that it is new. The prior's view never counts in its risk."""
        with self._editing("the link to the prior"):
            finding, uid = self.finding(number), None
            if prior_number is not None and self.prior is None:
                raise BussieError("Open a prior examination first.")
            if prior_number and self.prior:
                earlier = self.prior.finding(prior_number)
                if len({finding.side, earlier.side} - {None}) > 1:
                    raise BussieError("The earlier finding is on the other side.")
                uid = earlier.tracking_uid
            finding.update(decision="kept", prior_number=prior_number, prior_uid=uid)

    @property
    def signature(self) -> Signature | None:
        """The last one, unless something has changed since."""
        last = self.signatures[-1] if self.signatures else None
        return last if last and last.digest == self.digest else None

    def sign(self, physician: str) -> Signature:
        """Signing what is signed already changes nothing; after an edit it makes a new version."""
        if not (name := physician.strip()):
            raise BussieError("A report is signed with the physician's name.")
        with self.lock:
            self.report.physician = name
            if self.signature is None:
                now = datetime.now().astimezone().replace(microsecond=0)
                version = len(self.signatures) + 1
                self.signatures.append(
                    Signature(version=version, physician=name, time=now, digest=self.digest)
                )
                self._has_edits = True
            return self.signatures[-1]

    def to_bytes(self) -> bytes:
        """The case file."""
        with self.lock:
            self._has_edits = False
            return case_file.pack(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file with the scans, readings and edits, which `open_examination` opens."""
        if Path(path).exists() and not case_file.is_case(Path(path)):
            raise BussieError(f"{path} exists and is not a case file; choose another name.")
        with replacing_file(Path(path)) as draft:
            draft.write_bytes(self.to_bytes())

    def _picture_of(self, view: View) -> tuple[str, int]:
        """The frames of a loop share a plane."""
        return view.scan_id, self.pane_at(view.scan_id, view.box)

    def _change_view(self, view_id: str, **changes: Any) -> None:
        finding, view = self.view(view_id)
        finding.views[finding.views.index(view)] = View(**(dict(view) | changes))

    def _remove(self, scan_id: str) -> None:
        with self.lock:
            for entries in self._all_entries():
                entries.forget_scan(scan_id)
            self.sources.pop(scan_id, None)
            self.results.pop(scan_id, None)


def open_examination(source: str | os.PathLike[str] | bytes) -> Examination:
    """Open a case file whole. No model runs.

    Args:
        source: The file that `Examination.save` wrote, or its bytes.

    Raises:
        Refusal: If it is no case file, is damaged, or comes from a later release.
    """
    return case_file.unpack(source if isinstance(source, bytes) else Path(source), Examination)
