"""One file's work: find it, read it, and make its row and pictures."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bussie.datasets.files import (
    SCAN_SUFFIXES,
    File,
    is_zip,
    list_zip,
    refused_file,
    sort_files,
    walk,
)
from bussie.errors import Refusal
from bussie.findings.reading import refusal_record
from bussie.reports.overlays import draw_overlay
from bussie.scans.pictures import encode_png
from bussie.tables import printable

if TYPE_CHECKING:
    from bussie.models.base import Model

MASK, OVERLAY = "mask", "overlay"


class Task(NamedTuple):
    path: str
    """As found."""
    file: File
    picture_name: str
    """Of its mask and overlay, below their folders."""


class Outcome(NamedTuple):
    record: dict[str, Any]
    pictures: dict[str, bytes]


@dataclass(frozen=True)
class Wanted:
    pictures: tuple[str, ...] = ()
    mm_per_pixel: float | None = None


def find_tasks(paths: Sequence[Path], *, skip: Sequence[Path] = ()) -> Iterator[Task]:
    """Each scan once, in a fixed order. `skip` names the folders that the job writes to."""
    seen: set[int] = set()  # hashes, not names, keep an archive's listing small
    taken: set[int] = set()
    skipped = [folder.resolve() for folder in skip]
    for root in paths:
        own_skipped = [folder for folder in skipped if not root.resolve().is_relative_to(folder)]
        for path, file in _scans(root):
            whole = path.resolve()
            if hash(whole) in seen or any(whole.is_relative_to(folder) for folder in own_skipped):
                continue
            seen.add(hash(whole))
            stem, suffix = os.path.splitext(file.name)
            stem = stem if suffix.lower() in SCAN_SUFFIXES else file.name
            above = (root if root.is_dir() else root.parent).resolve().name
            names = chain(
                [stem, f"{above}/{stem}" if len(paths) > 1 else file.name],
                (f"{file.name} ({number})" for number in count(2)),
            )
            name = next(name for name in names if hash(name.casefold()) not in taken)
            taken.add(hash(name.casefold()))
            yield Task(printable(str(path)), file, f"{name}.png")


def perform(model: "Model", task: Task, wanted: Wanted) -> Outcome:
    pictures = {}
    try:
        scan = task.file.read_scan(mm_per_pixel=wanted.mm_per_pixel)
        reading = model.read(scan, explain=OVERLAY in wanted.pictures)
        record = reading.to_record() | {"file": task.path}
        if MASK in wanted.pictures:
            pictures[MASK] = encode_png(reading.mask(scan.grey.shape).astype(np.uint8) * 255)
        if OVERLAY in wanted.pictures:
            shown = scan.at_frame(reading.frame or 1)
            pictures[OVERLAY] = encode_png(draw_overlay(shown, reading, heat=reading.heatmap))
    except Refusal as refusal:
        record = refusal_record(task.path, model.name, str(refusal))
    return Outcome(record | {"model_version": model.card.version}, pictures)


def _scans(root: Path) -> Iterator[tuple[Path, File]]:
    if not root.is_dir():
        yield from _unpacked(root, File(root.name, root), folder="")
        return
    for files in walk(root):
        for file in sort_files(files)[0]:
            yield from _unpacked(root / file.name, file, folder=f"{file.name}/")


def _unpacked(path: Path, file: File, *, folder: str) -> Iterator[tuple[Path, File]]:
    if not is_zip(file.name):
        yield path, file
        return
    try:
        members = sort_files(list_zip(path))[0]
    except Refusal as refusal:
        yield path, refused_file(file.name, refusal)
        return
    for member in members:
        yield path / member.name, File(folder + member.name, member.content)
