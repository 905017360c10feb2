"""Start Streamlit, and know how it was started."""

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from bussie.errors import BussieError
from bussie.locations import ROOT
from bussie.settings import LOOPBACK


def start(host: str, port: int, *, opens_browser: bool) -> None:
    from streamlit.web import cli

    options = [f"--server.address={host}", f"--server.port={port}"]
    options += [] if opens_browser else ["--server.headless=true"]
    cli.main(["run", str(ROOT / "app.py"), *options], prog_name="streamlit")


def has_sign_in() -> bool:
    try:
        return "auth" in st.secrets
    except StreamlitSecretNotFoundError as error:
        # Streamlit raises the same for a file it cannot parse, which must not open the app.
        if "No secrets found" in str(error):
            return False
        raise BussieError("Streamlit's secrets.toml cannot be parsed; correct it.") from None


def sign_in_providers() -> list[str | None]:
    """The names of the `[auth.NAME]` sections, and None for a provider in `[auth]` itself."""
    auth = st.secrets["auth"]
    named = [
        name for name, value in auth.items() if hasattr(value, "keys") and "client_id" in value
    ]
    return [*([None] if "client_id" in auth or not named else []), *named]


def is_private() -> bool:
    """Whether the visitor is this machine's own user, and so may name its folders."""
    is_proxied = any(name in st.context.headers for name in ("X-Forwarded-For", "Forwarded"))
    return st.get_option("server.address") in LOOPBACK and not (has_sign_in() or is_proxied)
