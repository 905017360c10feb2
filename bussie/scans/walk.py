"""The one walk over files, folders, links and zips. It leaves nothing out.

What cannot be listed comes back as a file that is refused when it is read.
"""

import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from bussie.errors import BussieError, Refusal
from bussie.scans import zips
from bussie.scans.files import File

HIDDEN = "hidden or system file"
REPEATED = "link to a folder that is listed already"
_SYSTEM_NAMES = frozenset({"dicomdir", "__macosx", "$recycle.bin", "system volume information"})

Entry = tuple[File, str | None]
"""A file, and why it is passed over if it is."""


def walk(place: Path | Iterable[File]) -> Iterator[Entry]:
    """Every file of a folder, a zip or an upload, in a fixed order and under a name of its own."""
    if not isinstance(place, Path):
        entries: Iterable[Entry] = ((file, None) for file in place)
    elif os.path.isdir(place):
        entries = _folder(place)
    elif os.path.lexists(place):
        entries = [(_file(place.name, place), None)]
    else:
        raise BussieError(f"There is no file or folder {place}.")
    open_file = zips.opener()
    for file, reason in _distinct(entries):
        if reason or file.suffix != ".zip":
            yield file, reason
            continue
        try:
            yield from _unpacked(file, open_file, sizes=[], depth=1)
        except Refusal as refusal:
            yield File.refused(file.name, refusal), None


def _folder(root: Path) -> Iterator[Entry]:
    pending, linked = [("", root, False)], set()
    while pending:
        prefix, folder, is_hidden = pending.pop()
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            refusal = Refusal(f"The folder cannot be entered ({error.strerror}); check its rights.")
            yield File.refused(prefix[:-1] or ".", refusal), HIDDEN if is_hidden else None
            continue
        below = []
        for name in names:
            path, hides = folder / name, is_hidden or _is_system(name)
            if not os.path.isdir(path) or (hides and path.is_symlink()):
                yield _file(prefix + name, path), HIDDEN if hides else None
                continue
            if path.is_symlink():
                target = path.resolve()
                if target in linked or folder.resolve().is_relative_to(target):
                    yield File(prefix + name, path), REPEATED
                    continue
                linked.add(target)
            below.append((f"{prefix}{name}/", path, hides))
        pending += reversed(below)


def _file(name: str, path: Path) -> File:
    try:
        if stat.S_ISREG(path.stat().st_mode):
            return File(name, path)
        cause = "It is a pipe, a socket or a device, and no file; give the scan itself."
    except OSError as error:
        cause = f"The file cannot be opened ({error.strerror}); check its path and rights."
        if os.path.islink(path) and not isinstance(error, PermissionError):
            cause = "The link leads nowhere; restore the file or folder that it points to."
    return File.refused(name, Refusal(cause))


def _unpacked(archive: File, open_file: zips.Opener, sizes: list[int], depth: int) -> list[Entry]:
    """`sizes` gathers those of every member, so that zips inside a zip share its limits."""
    members = zips.members(archive, open_file)
    sizes += [size for _, size in members]
    zips.check_limits(sizes)
    entries: list[Entry] = []
    listed = ((file, HIDDEN if any(map(_is_system, file.parts)) else None) for file, _ in members)
    for member, reason in _distinct(listed):
        file = replace(member, name=f"{archive.name}/{member.name}")
        if reason or file.suffix != ".zip":
            entries.append((file, reason))
            continue
        try:
            if depth == zips.MAX_ZIP_DEPTH:
                raise Refusal(f"Zips lie more than {depth} deep in each other; unpack them.")
            entries += _unpacked(file, open_file, sizes, depth + 1)
        except Refusal as refusal:
            zips.check_limits(sizes)
            entries.append((File.refused(file.name, refusal), None))
    return entries


def _distinct(entries: Iterable[Entry]) -> Iterator[Entry]:
    """A zip or an upload may hold one name twice: the second becomes `NAME (2)`."""
    uses: Counter[str] = Counter()
    for file, reason in entries:
        name, (stem, suffix) = file.name, os.path.splitext(file.name)
        while uses[name]:
            uses[file.name] += 1
            name = f"{stem} ({uses[file.name]}){suffix}"
        uses[name] += 1
        yield file if name == file.name else replace(file, name=name), reason


def _is_system(name: str) -> bool:
    return name.startswith((".", "~$")) or name.casefold() in _SYSTEM_NAMES
