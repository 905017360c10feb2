"""The scale, and a box typed in place of one drawn."""

from typing import TYPE_CHECKING

import streamlit as st

from bussie.ui.desk import Entry
from bussie.ui.read.picture import add_box

if TYPE_CHECKING:
    from bussie.models.base import Model


def show(entry: Entry, model: "Model") -> None:
    key, known = f"scale-{entry.id}", entry.source.mm_per_pixel

    def set_scale() -> None:
        entry.typed_mm_per_pixel = st.session_state[key]

    st.session_state[key] = entry.typed_mm_per_pixel
    st.number_input(
        "Scale, mm per pixel",
        0.001,
        5.0,
        None,
        0.01,
        "%.4f",
        key=key,
        on_change=set_scale,
        placeholder=f"{known:.4f}, from the file" if known else "Unknown: sizes in pixels",
    )
    with (
        st.popover("Type a box", help="The keyboard's way to draw one."),
        st.form(f"box-{entry.id}", border=False),
    ):
        x, y, width, height = entry.scan.tissue
        start = {
            "Left": x + width // 3,
            "Top": y + height // 4,
            "Width": width // 3,
            "Height": height // 3,
        }
        box: list[float] = [
            st.number_input(f"{name}, pixels", 0, value=value) for name, value in start.items()
        ]
        if st.form_submit_button("Judge this box"):
            add_box(entry, model, box)
            st.rerun()
