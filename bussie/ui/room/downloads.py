"""What the room lets the user save: a file's name, which never names the patient, and its bytes."""

from collections.abc import Callable

from bussie.examinations import case_file
from bussie.examinations.examination import Examination
from bussie.examinations.training_data import masks_zip
from bussie.outputs import zipped
from bussie.reports.content import report_of


def _case(examination: Examination) -> tuple[str, bytes]:
    parts = "case", str(examination.patient.date or ""), examination.id[:6]
    return "-".join(filter(None, parts)) + case_file.SUFFIX, examination.to_bytes()


def _masks(examination: Examination) -> tuple[str, bytes]:
    return f"masks-{examination.id[:6]}.zip", masks_zip(examination)


def _pdf(examination: Examination) -> tuple[str, bytes]:
    from bussie.reports.pdf import report_pdf  # ReportLab is slow to import

    with examination.lock:
        return f"{report_of(examination).file_stem}.pdf", report_pdf(examination)


def _dicom(examination: Examination) -> tuple[str, bytes]:
    from bussie.reports.dicom.study import first_source
    from bussie.reports.writing import report_files

    first_source(examination)
    with examination.lock:
        stem, files = report_of(examination).file_stem, report_files(examination)
    objects = {name: data for name, data in files.items() if name.endswith(".dcm")}
    return f"{stem}-dicom.zip", zipped(objects)


KINDS: dict[str, Callable[[Examination], tuple[str, bytes]]] = {
    "case": _case,
    "masks": _masks,
    "pdf": _pdf,
    "dicom": _dicom,
}
