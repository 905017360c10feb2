"""Read a label sheet as people save it: CSV, TSV or xlsx."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import charset_normalizer

from bussie.datasets.files import open_zip
from bussie.datasets.labels import class_of, squash
from bussie.errors import BussieError

MAX_SHEET_BYTES = 50 * 2**20
MAX_SHEET_ROWS = 200_000
MAX_SHEET_COLUMNS = 500

# Most telling first: a sheet with both "ID" and "File" names its files in "File".
_FILE_HEADERS = (
    "filename imagefilename imagefile file files filepath imagepath path imagename image images "
    "img scan imageid fileid scanid id name caseid case"
).split()  # fmt: skip
_LABEL_HEADERS = (
    "label labels class classification pathology groundtruth truth diagnosis histology category"
).split()  # fmt: skip
_PATIENT_HEADERS = (
    "patient patientid patientno patientnumber subject subjectid pid mrn case caseid caseno "
    "casenumber"
).split()  # fmt: skip

_Cells = list[list[str]]


@dataclass(frozen=True)
class SheetOptions:
    """What the user says about a sheet that its headers and words do not settle."""

    file_column: str | None = None
    label_column: str | None = None
    patient_column: str | None = None
    classes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    file: str
    label: str
    patient: str | None
    columns: dict[str, str]  # all but the file, label and patient


def read_sheet(data: bytes, options: SheetOptions | None = None) -> list[Row]:
    """The rows that have a label."""
    options = options or SheetOptions()
    header, body = _find_table(data, options)
    files = _columns(header, options.file_column, _FILE_HEADERS)
    _check_one_meaning([i for i in files if header[i] == header[files[0]]], header, body, "file")
    file_at = files[0]
    body = {number: cells for number, cells in body.items() if cells != header}
    label_at = _label_column(header, body, options)
    patients = _columns(header, options.patient_column, _PATIENT_HEADERS)
    if options.patient_column and not patients:
        raise BussieError(f"The sheet has no column '{options.patient_column}' (--patient-column).")
    patient_at = patients[0] if patients else None

    rows = []
    for number, cells in body.items():
        word = cells[label_at]
        label = class_of(word, options.classes)
        if label is None and not (cells[file_at] and word):  # a note, a total, or not labelled yet
            continue
        if label is None:
            raise BussieError(
                f"Row {number} of the sheet has the label '{word}', which could mean any class; "
                f"say which with --classes, as in --classes '{word}=benign'."
            )
        others = {
            name: cells[at]
            for at, name in enumerate(header)
            if name and at not in (file_at, label_at, patient_at)
        }
        patient = None if patient_at is None else cells[patient_at].casefold() or None
        rows.append(Row(number, cells[file_at], label, patient, others))
    if not rows:
        raise BussieError("The sheet has no labelled rows; add a row for each scan.")
    return rows


def _find_table(data: bytes, options: SheetOptions) -> tuple[list[str], dict[int, list[str]]]:
    """The first row that names a file column and a label column, and the rows below it."""
    tables = []
    for cells in _readings(data):
        for at, header in enumerate(cells[:100]):
            if _columns(header, options.file_column, _FILE_HEADERS) and _columns(
                header, options.label_column, _LABEL_HEADERS
            ):
                width = len(header)
                below = enumerate(cells[at + 1 :], start=at + 2)
                tables.append((header, {n: (row + [""] * width)[:width] for n, row in below}))
                break
    if len(tables) > 1 and data.startswith(b"PK"):
        raise BussieError("Several tabs of the workbook hold labels; save the right one alone.")
    if not tables:
        raise BussieError(
            "No row of the sheet names both a file column "
            f"({options.file_column or 'image, file, ID'}"
            f") and a label column ({options.label_column or 'label, class, pathology'}); "
            "name them with --file-column and --label-column."
        )
    return max(tables, key=lambda table: len(table[0]))


def _readings(data: bytes) -> Iterator[_Cells]:
    """Each tab of a workbook, or the text split by each separator."""
    if len(data) > MAX_SHEET_BYTES:
        raise BussieError(f"The sheet is over the limit of {MAX_SHEET_BYTES // 2**20} MB.")
    if data.startswith(b"PK"):
        tables = _tabs(data)
    else:
        text = charset_normalizer.from_bytes(
            data, threshold=1.0, cp_isolation=["utf_8", "utf_16", "cp1252"]
        ).best()
        if text is None or data.startswith(b"\xd0\xcf\x11\xe0"):
            raise BussieError("The sheet is not CSV, TSV or xlsx; save it as one of those.")
        tables = [_split(str(text).lstrip("\ufeff"), separator) for separator in ",;\t|"]
    for cells in tables:
        if len(cells) > MAX_SHEET_ROWS:
            raise BussieError(f"The sheet is over the limit of {MAX_SHEET_ROWS:,} rows.")
        yield [[cell.strip() for cell in row[:MAX_SHEET_COLUMNS]] for row in cells]


def _split(text: str, separator: str) -> _Cells:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        return list(islice(reader, MAX_SHEET_ROWS + 1))
    except csv.Error:
        return []


def _tabs(data: bytes) -> list[_Cells]:
    import openpyxl

    open_zip(data, max_bytes=4 * MAX_SHEET_BYTES)
    try:
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for tab in book:
            tab.reset_dimensions()  # some writers declare a wrong size
        return [
            [
                ["" if value is None else str(value) for value in row[:MAX_SHEET_COLUMNS]]
                for row in islice(tab.iter_rows(values_only=True), MAX_SHEET_ROWS + 1)
            ]
            for tab in book
        ]
    except Exception:  # openpyxl passes on whatever its XML parser raises.
        raise BussieError("The workbook is damaged or is not xlsx; save it again.") from None


def _columns(header: list[str], chosen: str | None, usual: list[str]) -> list[int]:
    names = [squash(name) for name in header]
    wanted = [squash(chosen)] if chosen else usual
    return [at for word in wanted for at, name in enumerate(names) if name == word]


def _label_column(header: list[str], body: dict[int, list[str]], options: SheetOptions) -> int:
    """Of the columns headed like labels, the one whose words are classes."""
    named = _columns(header, options.label_column, _LABEL_HEADERS)
    classes = {
        number: [class_of(cell, options.classes) or "" if at in named else "" for at, cell in row]
        for number, row in ((number, enumerate(cells)) for number, cells in body.items())
    }
    known = {at: sum(bool(row[at]) for row in classes.values()) for at in named}
    _check_one_meaning([at for at in named if known[at]], header, classes, "label")
    return max(named, key=known.__getitem__)


def _check_one_meaning(
    columns: list[int], header: list[str], body: dict[int, list[str]], role: str
) -> None:
    for number, cells in body.items():
        if len({cells[at] for at in columns} - {""}) > 1:
            names = " and ".join(f"'{header[at]}'" for at in columns)
            raise BussieError(
                f"The columns {names} disagree in row {number}; choose one with --{role}-column."
            )
