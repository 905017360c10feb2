"""Keep costly intermediate results on disk, so that an interrupted run goes on."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np


def digest(*parts: np.ndarray | str | Sequence[str]) -> str:
    summary = hashlib.sha256()
    for part in parts:
        summary.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return summary.hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    """Arrays by kind and by a digest of everything that they depend on."""

    folder: Path

    def ensure(self, kind: str, key: str, compute: Callable[[], np.ndarray]) -> Path:
        """The entry's file, computed now if it is missing."""
        path = self.folder / kind / f"{key}.npy"
        if not path.exists():
            values = compute()
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}.npy")
            np.save(draft, values)
            draft.replace(path)
        return path

    def get(self, kind: str, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        return np.asarray(np.load(self.ensure(kind, key, compute)))
