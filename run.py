"""Set up `.venv` if need be, then run the app or the checks. Needs only Python 3.11 or newer.

python run.py [serve options]     open the app
python run.py test [pytest options]     lint, type-check and test
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def call(program: str, *arguments: str, folder: Path | None = ROOT) -> None:
    if status := subprocess.call([str(PROGRAMS / program), *arguments], cwd=folder):
        sys.exit(status)


def install(extra: str) -> None:
    """Installs again only when the declared dependencies have changed."""
    stamp = ENVIRONMENT / f"installed{extra}"
    declared = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.is_file() and stamp.read_text() == declared:
        return
    if not list(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True)
    call("python", "-m", "pip", "install", "--editable", f".{extra}")
    stamp.write_text(declared)


def main(arguments: list[str]) -> None:
    if arguments[:1] != ["test"]:
        install("")
        call("bussie", "serve", *arguments, folder=None)
        return
    install("[dev]")
    call("ruff", "check", ".")
    call("ruff", "format", "--check", ".")
    call("mypy")
    call("lint-imports")
    call("pytest", *arguments[1:])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
