"""Widgets and page parts: the only part of the package that imports Streamlit."""
