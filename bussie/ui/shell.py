"""What surrounds every page: navigation, sign-in, and the one notice."""

import sys
from contextvars import ContextVar
from pathlib import Path

import streamlit as st
from starlette.formparsers import MultiPartParser

from bussie.errors import BussieError
from bussie.findings.risk import NOT_A_DEVICE
from bussie.locations import ROOT
from bussie.ui.server import has_sign_in, sign_in_providers
from bussie.ui.widgets import plain

PAGES = {
    "read": "Read a scan",
    "despeckle": "Despeckle",
    "batch": "Batch",
    "results": "Results",
    "about": "About",
}
_is_inside: ContextVar[bool] = ContextVar("is_inside", default=False)

# Starlette would spool any upload over 1 MB to a temporary file.
MultiPartParser.spool_max_size = sys.maxsize


def page_file(name: str) -> Path:
    return ROOT / "pages" / f"{name}.py"


def navigate() -> None:
    # An emoji: the browser would fetch a Material icon from Google.
    st.set_page_config("Bussie", "🩻", layout="wide")
    pages = [
        st.Page(page_file(name), title=title, default=name == "read")
        for name, title in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    st.html(Path(__file__).with_name("shell.css"))
    st.html(f'<p class="notice">{NOT_A_DEVICE}</p>')
    token = _is_inside.set(True)
    try:
        if not has_sign_in() or _signed_in():
            page.run()
    except BussieError as error:
        st.error(plain(error))
    finally:
        _is_inside.reset(token)


def enter_page() -> None:
    """Every page's first line. On a cold link Streamlit runs the page's file without `app.py`."""
    if not _is_inside.get():
        navigate()
        st.stop()


def _signed_in() -> bool:
    if st.user.get("is_logged_in"):
        st.sidebar.button("Sign out", on_click=st.logout, type="tertiary")
        return True
    st.subheader("Sign in to use Bussie")
    for provider in sign_in_providers():
        label = f"Sign in with {plain(provider)}" if provider else "Sign in"
        st.button(label, on_click=st.login, args=(provider,), type="primary")
    return False
