"""The result beside the scan: suspicion first, then risk, lesions, and the class scores."""

from html import escape
from typing import TYPE_CHECKING

import streamlit as st

from bussie.findings.finding import Finding, View
from bussie.findings.risk import MEANINGS, NO_LESION, PREVALENCE_CAVEAT, bi_rads_range, format_risk
from bussie.ui.desk import Entry
from bussie.ui.read.picture import add_box
from bussie.ui.widgets import plain

if TYPE_CHECKING:
    from bussie.models.base import Model


def identity(entry: Entry) -> None:
    scan = entry.source
    parts = [
        entry.title,
        scan.patient_name,
        scan.patient_id and f"ID {scan.patient_id}",
        entry.note,
    ]
    st.caption(" · ".join(plain(part) for part in parts if part))


def show(entry: Entry, model: "Model", view: View) -> None:
    reading = view.reading
    suspicion, unedited = reading.suspicion, reading.unedited_risk
    beside = "" if unedited is None else f" with your changes; unedited {format_risk(unedited)}"
    caveats = [PREVALENCE_CAVEAT, *Finding(view).caveats]
    if "normal" not in model.card.classes:
        caveats.append("This model assumes that a lesion is present.")
    st.html(
        f'<div class="verdict {suspicion}" role="status">'
        f"<h2>{suspicion.capitalize()} suspicion</h2>"
        f"<p>{MEANINGS[suspicion]}</p>"
        f'<p class="risk">Risk of malignancy '
        f"<b>{format_risk(reading.malignancy_risk)}</b>{beside}</p>"
        f'<p class="small">{escape(" ".join(caveats))}</p></div>'
    )
    if model.card.was_trained_on(view.scan):
        st.info("This model was trained on this scan, so the result flatters it.")
    if model.outlines:
        _lesions(entry, model, view)
    elif reading.predicted_class == "normal":
        st.markdown("The class “normal” does not rule out a lesion or a cancer.")
    scores = ", ".join(f"{name} {score:.2f}" for name, score in reading.probabilities.items())
    st.caption(f"Predicted class: {reading.predicted_class}. Class scores: {scores}.")


def _lesions(entry: Entry, model: "Model", view: View) -> None:
    work, reading = entry.work(model), view.reading
    if not reading.lesions:
        st.markdown(f"{NO_LESION} If you see one, draw a box around it.")
    if reading.doubtful and reading.unedited_risk is None:
        arguments = (entry, model, list(reading.doubtful))
        st.button("Judge the doubtful spot as a lesion", on_click=add_box, args=arguments)
    for number, lesion in enumerate(reading.lesions or [], start=1):
        with st.container(border=True, gap=None):
            with st.container(horizontal=True, vertical_alignment="center"):
                who = "the model" if lesion.chosen_by == "model" else "you"
                st.markdown(f"**Lesion {number}**, chosen by {who}", width="stretch")
                st.button(
                    "Remove",
                    key=f"remove-{entry.id}-{id(lesion)}",
                    type="tertiary",
                    on_click=work.lesions.remove,
                    args=(lesion,),
                )
            st.markdown(
                f"{lesion.measurements.describe(reading.mm_per_pixel)}  \n"
                f"Risk {format_risk(lesion.risk)}, in the range of BI-RADS "
                f"{bi_rads_range(lesion.risk)}"
            )
    if reading.unedited_risk is not None and st.button("Restore the model's outlines"):
        work.lesions = list(work.original.lesions or [])
        st.rerun()
