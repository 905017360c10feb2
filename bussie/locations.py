"""Where the app, its settings and the shipped weights lie: inside a wheel, or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
WEIGHTS = ROOT / "weights"
