"""Look at every scan once before any figure: what is unreadable, and what belongs together."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from bussie.datasets.cases import Case
from bussie.datasets.duplicates import join_groups, near_duplicates, thumbnail
from bussie.errors import Refusal
from bussie.progress import track
from bussie.scans.fingerprint import fingerprint


@dataclass(frozen=True)
class Survey:
    """Each list or array has one entry for each case."""

    groups: np.ndarray
    """One patient's scans and near-duplicates share a number."""
    patients: np.ndarray
    """The same by patient alone; a scan with no known patient has a number of its own."""
    fingerprints: list[str | None]
    reasons: list[str | None]
    """Why the file cannot be read, if it cannot."""
    duplicates: list[tuple[int, int]]


def survey(cases: Sequence[Case]) -> Survey:
    keys: list[list[Hashable]] = []
    prints: list[str | None] = []
    reasons: list[str | None] = []
    thumbnails = {}
    for at, case in enumerate(track(cases, "Checking the scans")):
        keys.append([(case.source, case.patient)] if case.patient else [])
        try:
            scan = case.read_scan()
            case.read_masks(scan)
        except Refusal as refusal:
            prints.append(None)
            reasons.append(str(refusal))
            continue
        if scan.patient_id:
            keys[-1].append(scan.patient_id)
        thumbnails[at] = thumbnail(scan.tissue_grey)
        prints.append(fingerprint(scan.tissue_grey))
        reasons.append(None)
    readable = list(thumbnails)
    pairs = [(readable[a], readable[b]) for a, b in near_duplicates(list(thumbnails.values()))]
    return Survey(join_groups(keys, pairs), join_groups(keys, []), prints, reasons, pairs)
