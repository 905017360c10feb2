"""Bussie: `streamlit run app.py`."""

from bussie.ui.shell import navigate

navigate()
