"""A cine loop's frame slider and search."""

from typing import TYPE_CHECKING

import streamlit as st

from bussie.ui.desk import Entry
from bussie.ui.widgets import progress_bar

if TYPE_CHECKING:
    from bussie.models.base import Model


def controls(entry: Entry, model: "Model") -> None:
    if entry.source.frame_count == 1:
        return
    from bussie.models.base import most_confident

    key = f"frame-{entry.id}"
    slider, search = st.columns([3, 1], vertical_alignment="bottom")
    if search.button(
        "Search the loop", help="Reads the frames and jumps to the most confident outline."
    ):
        with progress_bar():
            readings = model.search(entry.source)
        entry.frame_risks[model] = {r.frame or 1: r.malignancy_risk for r in readings}
        entry.frame = most_confident(readings)

    def move() -> None:
        entry.frame = st.session_state[key]

    st.session_state[key] = entry.frame
    slider.slider("Frame", 1, entry.source.frame_count, key=key, on_change=move)


def risk_chart(entry: Entry, model: "Model") -> None:
    if risks := entry.frame_risks.get(model):
        from bussie.evaluation.charts import risk_by_frame

        st.plotly_chart(risk_by_frame(risks, entry.frame), config={"displayModeBar": False})
