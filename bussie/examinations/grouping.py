"""Sort files into examinations."""

import os
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

from bussie.errors import BussieError, Refusal
from bussie.examinations import case_file
from bussie.examinations.entries import Source
from bussie.examinations.examination import Examination, open_examination
from bussie.progress import track
from bussie.scans import limits
from bussie.scans.files import File
from bussie.scans.inventory import Inventory, account, take_inventory
from bussie.scans.scan import Scan

_IDENTITY = ("PatientID", "PatientName", "PatientBirthDate")


class Examinations(list[Examination]):
    """A list, which also says what became of the files that are in none of them."""

    def __init__(self) -> None:
        super().__init__()
        self.refused: dict[str, str] = {}
        """The cause, by the file's name."""
        self.passed_over: Counter[str] = Counter()
        self._read = 0
        self._by_key: dict[Hashable, Examination] = {}

    @property
    def summary(self) -> list[str]:
        return account(self._read, Counter(self.refused.values()), self.passed_over)

    def refuse(self, name: str, cause: str) -> None:
        """A file that was read, and cannot be used after all."""
        self.refused[name] = cause
        self._read -= 1

    def forget_examinations(self) -> None:
        """Keep only the account of the files."""
        self.clear()
        self._by_key.clear()

    def gather(
        self, found: Inventory, place: str, check_room: Callable[[int], None] = lambda _: None
    ) -> None:
        """`place` names the folder or upload. `check_room` is told each file's bytes, and may
        refuse it."""
        self.passed_over += found.counts()
        for file in track(found.scans, "Opening files"):
            try:
                self._take(file, place, check_room)
            except Refusal as refusal:
                self.refused[f"{place}/{file.name}" if place else file.name] = str(refusal)
        for examination in self._by_key.values():
            examination.sources = dict(sorted(examination.sources.items(), key=_scanning_order))

    def _take(self, file: File, place: str, check_room: Callable[[int], None]) -> None:
        with file.open() as opened:
            size = opened.seek(0, os.SEEK_END)
            if file.suffix != case_file.SUFFIX:
                limits.check_bytes(size, max(limits.MAX_BYTES.values()))
            opened.seek(0)
            data = opened.read()
        if file.suffix == case_file.SUFFIX:
            check_room(size)
            self.append(open_examination(data))
            self._read += 1
            return
        source, folder = Source.of(data, file.name), "/".join([place, *file.parts[:-1]]).strip("/")
        key = study_key(source.scan, folder)
        known, new = self._by_key[key].sources if key in self._by_key else {}, []
        for page in source.pages():
            if page.id not in known:
                check_room(page.held_bytes)
                new.append(page)
        if not new:
            self.passed_over["copy of another file"] += 1
            return
        if key not in self._by_key:
            self._by_key[key] = Examination(folder.rpartition("/")[2] or file.parts[-1])
            self.append(self._by_key[key])
        for page in new:
            self._by_key[key].add(page)
        self._read += 1


def study_key(scan: Scan, folder: str) -> tuple[str, ...]:
    """DICOM goes by study, never across two IDs, names or birth dates. The rest go by folder."""
    if scan.header is None:
        return (folder,)
    study = scan.tag("StudyInstanceUID") or f"{folder} {scan.tag('StudyDate')}"
    return study, *(scan.tag(keyword).casefold().rstrip("^ ") for keyword in _IDENTITY)


def read_examinations(paths: Iterable[str | os.PathLike[str]]) -> Examinations:
    """Decode scans, and sort them into examinations. No model runs.

    DICOM files are grouped by study and patient, and other pictures by their folder.

    Args:
        paths: Files, folders, zips and case files.

    Returns:
        A list of examinations. Its `refused` gives the cause for each file that could not be
        read, and its `summary` accounts for every file.

    Example:
        >>> for examination in bussie.read_examinations(["study.zip"]):
        ...     print(examination.patient.name, len(examination.scans))
    """
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    examinations = Examinations()
    for path in map(Path, paths):
        place = path if path.is_dir() else path.parent
        examinations.gather(take_inventory(path), place.resolve().as_posix())
    if not examinations:
        raise BussieError(f"No scan could be opened: {' '.join(examinations.summary)}")
    return examinations


def _scanning_order(item: tuple[str, Source]) -> list[tuple[int, str]]:
    """By series and instance, then by name, with `2` before `10`."""
    scan = item[1].scan
    text = " ".join([scan.tag("SeriesNumber"), scan.tag("InstanceNumber"), scan.name.casefold()])
    return [(int(run[:30] or 0), rest) for run, rest in re.findall(r"(\d*)(\D*)", text)]
