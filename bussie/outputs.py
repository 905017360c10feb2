"""Write an output folder so that a failed run damages nothing, and foreign files are left alone."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bussie.errors import BussieError


def check_replaceable(folder: Path, marker: str, *, unless: str | None = None) -> None:
    """Allow a new or empty folder, or an earlier output of the same kind, known by `marker`."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / marker).is_file() or (unless and (folder / unless).exists()):
        raise BussieError(f"{folder} exists and holds something else; choose another --output.")


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yield a draft of `folder`, which takes its place only if the block finishes.

    Files of the old folder that the draft does not write again are kept.
    """
    folder = folder.resolve()
    draft, old = (
        folder.with_name(f".{folder.name}.{step}{os.getpid()}") for step in ("new", "old")
    )
    draft.mkdir(parents=True)
    try:
        yield draft
        if folder.exists():
            written = {path.name for path in draft.iterdir()}
            shutil.copytree(
                folder,
                draft,
                symlinks=True,
                dirs_exist_ok=True,
                ignore=lambda at, _: written if Path(at) == folder else (),
            )
            folder.rename(old)
        draft.rename(folder)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
