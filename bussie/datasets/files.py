"""List the files of a folder or zip, and tell scans from masks and clutter."""

import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from bussie.errors import BussieError, Refusal
from bussie.scans import limits
from bussie.scans.pictures import SUFFIXES
from bussie.scans.reader import read_scan
from bussie.scans.scan import Scan

MAX_ZIP_FILES = 50_000
MAX_ZIP_BYTES = 8 * 2**30
MAX_ZIP_MEMBER_BYTES = 2**30
MAX_ZIP_RATIO = 200  # of a large member's size to its packed size; scans stay under 20

SCAN_SUFFIXES = (*SUFFIXES, ".dcm", ".dicom")
MASK_FOLDERS = frozenset({"masks", "mask"})
_MASK_NAME = re.compile(r"(.+?)[_ -](?:mask(?:[_ -]?\d+)?|tumor|other\d+)")
_SYSTEM_NAMES = frozenset(
    {"dicomdir", "lockfile", "version", "readme", "license", "__macosx", "$recycle.bin"}
    | {"system volume information"}
)
_CLUTTER_SUFFIXES = frozenset(
    {".csv", ".tsv", ".xlsx", ".xls", ".txt", ".md", ".json", ".jsonl", ".xml", ".htm", ".html"}
    | {".db", ".ini", ".inf", ".exe", ".dll", ".ico", ".lnk", ".log", ".job", ".css", ".js"}
)


@dataclass(frozen=True)
class File:
    """A file on disk, in a zip or in memory. `name` is its path below the place it was found."""

    name: str
    content: Path | Callable[[], bytes]

    @property
    def parts(self) -> tuple[str, ...]:
        return PurePosixPath(self.name).parts

    def read_bytes(self) -> bytes:
        return self.content.read_bytes() if isinstance(self.content, Path) else self.content()

    def read_scan(self, *, mm_per_pixel: float | None = None) -> Scan:
        source = self.content if isinstance(self.content, Path) else self.content()
        return read_scan(source, name=self.name, mm_per_pixel=mm_per_pixel)


def refused_file(name: str, refusal: Refusal) -> File:
    """A file that raises `refusal` when it is read, and so gets a row of its own."""
    return File(name, partial(_refuse, str(refusal)))


def _refuse(reason: str) -> bytes:
    raise Refusal(reason)


def list_files(path: Path) -> Iterator[File]:
    """Every file of a folder or zip in a fixed order, or the one file that `path` is."""
    if path.is_dir():
        return (file for folder in walk(path) for file in folder)
    if not path.exists():
        raise BussieError(f"There is no file or folder {path}.")
    return iter(list_zip(path) if is_zip(path.name) else [File(path.name, path)])


def walk(root: Path) -> Iterator[list[File]]:
    """The files below `root`, a folder at a time."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if not _is_system(name))
        paths = (Path(folder, name) for name in sorted(names) if not _is_system(name))
        yield [File(path.relative_to(root).as_posix(), path) for path in paths if path.is_file()]


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def list_zip(source: Path | bytes) -> list[File]:
    """A zip's members. They are read in memory when asked for, and never unpacked to disk."""
    archive = open_zip(source)
    files = []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        parts = [part for part in re.split(r"[/\\:]", member.filename) if part.strip(". ")]
        if parts and not member.filename.endswith("/") and not any(map(_is_system, parts)):
            files.append(File("/".join(parts), partial(_unzip, archive, member)))
    return files


def open_zip(source: Path | bytes, *, max_bytes: int = MAX_ZIP_BYTES) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    except Exception:  # zipfile raises many types for a broken directory.
        raise Refusal("The zip is cut off or damaged; pack it again.") from None
    members = archive.infolist()
    if len(members) > MAX_ZIP_FILES or sum(member.file_size for member in members) > max_bytes:
        raise Refusal(
            f"The zip is over the limit of {MAX_ZIP_FILES:,} files or {max_bytes // 2**20:,} MB "
            "unpacked; split it, or unpack it and give the folder."
        )
    return archive


def key(name: str) -> str:
    """A path as people mean it: without letter case, stray spaces or a scan's extension."""
    text = unicodedata.normalize("NFC", name).replace("\\", "/").strip().casefold()
    stem, suffix = os.path.splitext(text)
    text = stem if suffix in SCAN_SUFFIXES else text
    return "/".join(part.strip() for part in text.split("/") if part.strip(". "))


def sort_files(files: Iterable[File]) -> tuple[list[File], dict[str, list[File]]]:
    """The scans, and the masks of each scan by the scan's name."""
    files = [file for file in files if not is_clutter(file.name)]
    in_mask_folder = {file.name for file in files if is_in_mask_folder(file)}
    by_key = {key(file.name): file for file in files if file.name not in in_mask_folder}
    by_stem: dict[str, list[File]] = {}
    for name, file in by_key.items():
        by_stem.setdefault(name.rpartition("/")[2], []).append(file)

    scans: list[File] = []
    masks: dict[str, list[File]] = {}
    for file in files:
        name = key(file.name)
        match = _MASK_NAME.fullmatch(name)
        if file.name in in_mask_folder:
            owner_key = match[1] if match else name
            owner = _nearest(owner_key, by_stem.get(owner_key.rpartition("/")[2], []))
        elif match and match[1] in by_key:
            owner = by_key[match[1]]
        else:
            if not (match and "mask" in name[len(match[1]) :]):
                scans.append(file)
            continue
        if owner:
            masks.setdefault(owner.name, []).append(file)
    return scans, masks


def is_clutter(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in _CLUTTER_SUFFIXES


def is_in_mask_folder(file: File) -> bool:
    return any(part.strip().casefold() in MASK_FOLDERS for part in file.parts[:-1])


def _nearest(mask_key: str, namesakes: list[File]) -> File | None:
    """Of the scans with a mask's name, the one that shares most folders with it."""
    shared = [len(set(mask_key.split("/")) & set(key(f.name).split("/"))) for f in namesakes]
    if not shared or shared.count(max(shared)) > 1:
        return None
    return namesakes[shared.index(max(shared))]


def _is_system(name: str) -> bool:
    return name.startswith((".", "~$")) or name.casefold() in _SYSTEM_NAMES


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    limits.check_bytes(member.file_size, MAX_ZIP_MEMBER_BYTES)
    if member.file_size > max(MAX_ZIP_RATIO * member.compress_size, 32 * 2**20):
        raise Refusal("The file unpacks to far more than any scan would; pack the scan again.")
    if member.flag_bits & 1:
        raise Refusal("The zip has a password; unpack it and give the folder.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refusal("The zip uses an unusual compression; unpack it and give the folder.")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size)
    except Exception:  # zlib and zipfile raise many types for broken data.
        raise Refusal("The file is damaged inside the zip; pack it again.") from None
