"""The three classes, and the words that people use for them."""

import re
import unicodedata
from collections.abc import Mapping

from bussie.errors import BussieError
from bussie.findings.reading import CLASSES

_WORDS = {
    "normal": "normal normals n healthy nolesion nofinding nofindings",
    "benign": "benign benigns benigne benigno benigna b ben fibroadenoma cyst",
    "malignant": "malignant malignants malign maligne maligno maligna malignancy m mal "
    "cancer cancers cancerous carcinoma",
}
_CLASS_OF_WORD = {word: name for name, words in _WORDS.items() for word in words.split()}


def squash(text: str) -> str:
    """Only the letters and digits, in lower case."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def class_of(text: str, classes: Mapping[str, str] | None = None) -> str | None:
    """The class that a word stands for, by the user's own `classes` first."""
    own = (classes or {}).get(_own_word(text))
    return own or _CLASS_OF_WORD.get(squash(text))


def parse_classes(option: str) -> dict[str, str]:
    """Read `0=benign,1=malignant`."""
    classes = {}
    for pair in filter(str.strip, re.split("[,;]", option)):
        word, _, meaning = pair.rpartition("=")
        name = class_of(meaning)
        if not word.strip() or name is None:
            raise BussieError(
                f"--classes cannot use '{pair.strip()}'; write pairs such as "
                f"0=benign,1=malignant, with the classes {', '.join(CLASSES)}."
            )
        classes[_own_word(word)] = name
    return classes


def _own_word(text: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$", "", text.strip().casefold())
