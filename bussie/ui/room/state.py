"""All that the room shows, as JSON. Every clinical word and figure is made here or below."""

import time
from typing import Any

from bussie.errors import BussieError
from bussie.examinations import bi_rads, demos
from bussie.examinations.assessment import assessments, management, open_points, reported
from bussie.examinations.examination import Examination
from bussie.examinations.finding import SIDES
from bussie.examinations.verdicts import examination_verdict, urgency
from bussie.pacs.sending import configured_destination
from bussie.readings.risk import BI_RADS_RANGES, TITLES
from bussie.reports import prose
from bussie.reports.content import report_of, usual_wording
from bussie.reports.text import report_text
from bussie.ui import model_cache
from bussie.ui.room import gallery
from bussie.ui.room.scan_state import of_finding, of_scan
from bussie.ui.workspace import Workspace

_LEXICON = {
    "categories": list(bi_rads.CATEGORIES.items()),
    "ranges": list(BI_RADS_RANGES.items()),
    "kinds": bi_rads.KINDS,
    "descriptors": bi_rads.DESCRIPTORS,
    "associated": bi_rads.ASSOCIATED_FEATURES,
    "compositions": bi_rads.COMPOSITIONS,
    "regions": bi_rads.REGIONS,
}
_OBJECTS = {"findings": "Structured Report", "pdf": "PDF"}


def of_workspace(workspace: Workspace) -> dict[str, Any]:
    # Taken first: a change that comes while the rest is gathered must lead to another request.
    head = {"revision": workspace.revision, "isBusy": workspace.is_busy, "at": time.monotonic()}
    examinations, key = workspace.examinations, workspace.shown or ""
    listed = [_listed(key, own) for key, own in list(examinations.items()) if own.sources]
    shown, upload = examinations.get(key), workspace.last_upload
    return head | {
        "jumps": workspace.jumps,
        "shownScan": workspace.shown_scan,
        "activity": workspace.activity,
        "error": workspace.error,
        "freeBytes": workspace.free_bytes,
        "examinations": sorted(listed, key=lambda own: own["urgency"], reverse=True),
        "examination": _of_examination(workspace, key, shown) if shown and shown.sources else None,
        "upload": None
        if upload is None
        else {
            "counts": upload.summary[0],
            "refused": list(upload.refused.items()),
            "passedOver": upload.summary[-1] if upload.passed_over else "",
        },
        "models": list(model_cache.folders()),
        "missing": []
        if examinations
        else model_cache.missing_backbones(model_cache.default_name()),
        "simulated": demos.SIMULATED,
        "exampleCount": len(gallery.real_examples()),
        "lexicon": _LEXICON,
    }


def _listed(key: str, own: Examination) -> dict[str, Any]:
    with own.lock:
        verdict, patient, unread = examination_verdict(own), own.patient, len(own.unread())
        # A reassuring verdict is about all the scans, or is not given.
        is_open = verdict is None or (unread and verdict.suspicion in ("none", "low"))
        details = [
            patient.id and f"ID {patient.id}",
            patient.birth_date and f"born {prose.long_date(patient.birth_date)}",
            patient.date and prose.long_date(patient.date),
        ]
        return {
            "key": key,
            "name": patient.name or own.title,
            "details": " · ".join(str(part) for part in details if part),
            "scanCount": len(own.sources),
            "unread": unread,
            "suspicion": verdict.suspicion if verdict and not is_open else None,
            "title": TITLES[verdict.suspicion]
            if verdict and not is_open
            else ("Reading…" if unread else "Not read"),
            "urgency": urgency(verdict),
            "isSigned": bool(own.signatures and own.signature),
            "signing": _signing(own),
            "isUnsaved": own.has_unsaved_edits,
        }


def _signing(own: Examination) -> str:
    if not own.signatures:
        return ""
    return (
        f"{'signed,' if own.signature else 'changed since signing'} version {len(own.signatures)}"
    )


def _of_examination(workspace: Workspace, key: str, own: Examination) -> dict[str, Any]:
    with own.lock:
        others, shown = list(workspace.examinations.items()), workspace.shown_source
        return _listed(key, own) | {
            "model": workspace.model_name_of(key),
            "patient": own.patient.model_dump(mode="json"),
            "scans": [of_scan(own, each, is_shown=each is shown) for each in own.sources.values()],
            "findings": [of_finding(own, finding) for finding in own.entries.findings],
            "lastEdit": own.last_edit,
            "priors": [_listed(k, other) for k, other in others if not own.why_no_prior(other)],
            "prior": _of_prior(key, own.prior) if own.prior else None,
            "report": _of_report(own) | {"pacs": _of_pacs(workspace, key, own)},
        }


def _of_prior(key: str, prior: Examination) -> dict[str, Any]:
    return {
        "key": f"{key}-prior",
        "date": prose.long_date(prior.patient.date) if prior.patient.date else "",
        "scans": [of_scan(prior, source) for source in list(prior.sources.values())],
        "findings": [of_finding(prior, finding) for finding in prior.findings],
    }


def _of_report(own: Examination) -> dict[str, Any]:
    report, given = report_of(own), assessments(own)
    from_findings = {finding.side for finding in reported(own)}
    return {
        "entries": own.report.model_dump(mode="json") | {"management": management(own)},
        "usual": usual_wording(own),
        "breasts": [
            {"side": side, "category": given.get(side), "isFromFindings": side in from_findings}
            for side in SIDES
        ],
        "openPoints": open_points(own),
        "identity": report.identity,
        "sections": report.sections,
        "signature": report.signature,
        "modelSection": report.model_section,
        "text": report_text(report),
        "version": len(own.signatures) + report.is_draft,
        "hasStudy": bool(own.study_sources),
    }


def _of_pacs(workspace: Workspace, key: str, own: Examination) -> dict[str, Any] | None:
    try:
        destination, delivery = configured_destination(), workspace.deliveries.get(key)
    except BussieError as error:
        return {"fault": str(error), "outcomes": []}
    if destination is None:
        return None
    return {
        "version": delivery and delivery.signature.version,
        "isCurrent": bool(delivery and delivery.signature == own.signature),
        "outcomes": [
            (_OBJECTS.get(name, name.replace("outlines-", "Outlines ")), *outcome)
            for name, outcome in (list(delivery.outcomes.items()) if delivery else [])
        ],
    }
