"""Each breast's category, and what needs a look before signing."""

from typing import NamedTuple

from bussie.examinations import bi_rads
from bussie.examinations.finding import SIDES, Finding
from bussie.examinations.record import Record
from bussie.readings.risk import FLAGGED, format_risk

_AT_ODDS_WITH_MARGIN: dict[str | None, tuple[str, ...]] = {
    "circumscribed": ("4C", "5"),
    "not circumscribed": ("2", "3"),
}


class OpenPoint(NamedTuple):
    text: str
    scan_id: str | None = None


def reported(record: Record) -> list[Finding]:
    """Those that the physician has given a category: the right breast's, then the left's."""
    found = [finding for finding in record.findings if finding.category]
    return sorted(found, key=lambda finding: (*SIDES, None).index(finding.side))


def assessments(record: Record) -> dict[str | None, str]:
    """By side, and under None for findings that have none. No category is ever made up."""
    found = {}
    for side in (*SIDES, None):
        own = [f.category for f in reported(record) if f.side == side and f.category]
        stated = record.report.categories.get(side) if side else None
        if category := bi_rads.overall(own) or stated:
            found[side] = category
    return found


def usual_management(record: Record) -> str:
    """For every category that calls for something, the most urgent first."""
    actions: dict[str, list[int]] = {}
    waiting = reported(record)
    while top := bi_rads.overall(f.category for f in waiting if f.category):
        numbers = actions.setdefault(bi_rads.MANAGEMENT[top], [])
        numbers += [finding.number for finding in waiting if finding.category == top]
        waiting = [finding for finding in waiting if finding.category != top]
    for category in assessments(record).values():
        actions.setdefault(bi_rads.MANAGEMENT[category], [])
    if len(actions) > 1:
        actions.pop(bi_rads.MANAGEMENT["1"], None)
    lines = []
    for action, numbers in actions.items():
        if numbers and len(reported(record)) > 1 and action != bi_rads.MANAGEMENT["1"]:
            name = "Finding" if len(numbers) == 1 else "Findings"
            listed = ", ".join(map(str, sorted(numbers)))
            action = f"{name} {listed}: {action[0].lower()}{action[1:]}"
        lines.append(action)
    return "\n".join(lines)


def management(record: Record) -> str:
    """The physician's. Usual wording that was left in it follows the categories."""
    written, offered = record.report.management, record.report.usual_management
    if written is None:
        return usual_management(record)
    return written.replace(offered, usual_management(record), 1) if offered else written


def _is_management_stale(record: Record) -> bool:
    written, offered = record.report.management, record.report.usual_management
    return written not in (None, offered) and offered not in (None, usual_management(record))


def open_points(record: Record) -> list[OpenPoint]:
    points = []
    for finding in sorted(record.findings, key=lambda finding: -finding.risk):
        name, scan_id = f"Finding {finding.number}", finding.views[0].scan_id
        points += [OpenPoint(f"{name} {text}.", scan_id) for text in _faults(record, finding)]
    position = {key: at for at, key in enumerate(record.sources, start=1)}
    marked = {spot.scan_id for spot in record.entries.spots if not spot.is_settled}
    if scan_ids := [key for key in position if key in marked]:
        names = ", ".join(str(position[key]) for key in scan_ids)
        scans = f"Scans {names} have" if len(marked) > 1 else f"Scan {names} has"
        text = f"{scans} a marked area that is neither judged nor dismissed."
        points.append(OpenPoint(text, scan_ids[0]))
    whole = [
        k for k, own in record.results.items() if not own.outlines and own.suspicion in FLAGGED
    ]
    if whole and not reported(record):
        text = f"The model flags {len(whole)} of the scans, and no finding is reported."
        points.append(OpenPoint(text, whole[0]))
    if _is_management_stale(record):
        points.append(OpenPoint("A category has changed since you wrote the management."))
    if unread := [key for key in record.sources if key not in record.results]:
        points.append(OpenPoint(f"The model has not read {len(unread)} of the scans.", unread[0]))
    if not (record.patient.name or record.patient.id):
        points.append(OpenPoint("The patient has no name or ID."))
    if not assessments(record):
        points.append(OpenPoint("Neither breast has a category."))
    return points


def _faults(record: Record, finding: Finding) -> list[str]:
    if finding.status == "proposed":
        is_flagged = finding.suspicion in FLAGGED
        return (
            [f"({format_risk(finding.risk)}) is neither kept nor dismissed"] if is_flagged else []
        )
    faults = [] if finding.category else ["has no category, and is left out of the report"]
    margin = None if "margin" in finding.descriptors else finding.suggested.get("margin")
    if finding.category in _AT_ODDS_WITH_MARGIN.get(margin, ()):
        faults.append(f"is category {finding.category}, with the model's “{margin}” as its margin")
    tagged = {record.source(view.scan_id).tagged_side for view in finding.views} - {None}
    if finding.side is None:
        faults.append("has no side")
    elif other := tagged - {finding.side}:
        faults.append(f"is on the {finding.side}, but its scan is tagged {other.pop()}")
    return faults
