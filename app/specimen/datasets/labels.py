"""The words that people use for the two classes and for kinds of attack."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from specimen.core.splits import split_of_path
from specimen.datasets.model import NONE, UNKNOWN, Label

_BONA_FIDE = frozenset({"bonafide", "genuine", "real", "live", "authentic", "original", "pristine", "legit"})
_ATTACK = frozenset(
    {"attack", "fake", "forged", "forgery", "forgeries", "spoof", "spoofed", "fraud", "fraudulent"}
    | {"tampered", "altered", "manipulated", "counterfeit"}
)
_KINDS = {
    "inpaint-rewrite": ("inpaintandrewrite",),
    "crop-replace": ("cropandreplace",),
    "copy-move": (),
    "portrait-swap": (),
    "portrait-morph": (),
    "crafted-template": (),
    "print": ("printed", "printout", "photocopy"),
    "screen": ("replay", "display"),
}
_KIND_OF = {word: kind for kind, others in _KINDS.items() for word in (kind.replace("-", ""), *others)}
_TRUTH = dict.fromkeys(("1", "true", "yes", "y", "t"), True) | dict.fromkeys(
    ("0", "false", "no", "n", "f"), False
)
NOTHING = frozenset({"", "n/a", "na", "nan", "null", "none", "unknown", "-", "–", "—", "?"})
"""Ways to leave a cell empty, in lower case."""
FLAG_COLUMNS = frozenset(
    prefix + word for prefix in ("", "is_") for word in (*_BONA_FIDE, *_ATTACK, "bona_fide")
)
"""Headers that say what 1 means."""


class Labels(NamedTuple):
    label: Label | None
    attack: str
    split: str | None


@lru_cache(1024)
def read_label(text: str, header: str = "label") -> Label:
    """The class that a cell names. 0 and 1 count only under a header that says which is which."""
    if label := class_named(text):
        return label
    truth = truth_of(text)
    if truth is None:
        raise ValueError("is not a label; write bona_fide or attack")
    word = _word(header).removeprefix("is")
    if word not in _ATTACK and word not in _BONA_FIDE:
        raise ValueError(
            "does not say which class 1 (or true) stands for, and data sets differ; "
            "rename the column is_attack or is_bona_fide, or write bona_fide and attack"
        )
    return "attack" if truth == (word in _ATTACK) else "bona_fide"


def truth_of(text: str) -> bool | None:
    return _TRUTH.get(re.sub(r"[.,]0+$", "", text.strip().lower()))


@lru_cache(1024)
def class_named(text: str) -> Label | None:
    """The class of a word such as `Genuine`, `fakes`, `0_real` or `print`."""
    word = _word(re.sub(r"^\d+[_ -]", "", text))
    for form in (word, word.removesuffix("s")):
        if form in _BONA_FIDE:
            return "bona_fide"
        if form in _ATTACK or form in _KIND_OF:
            return "attack"
    return None


def known_kind(text: str) -> str | None:
    word = _word(text)
    return _KIND_OF.get(word) or _KIND_OF.get(word.removesuffix("s"))


@lru_cache(1024)
def read_kind(text: str) -> str:
    """Our name for a kind of attack, where we have one; other names stay."""
    if _word(text) in ("none", "") or class_named(text) == "bona_fide":
        return NONE
    if _word(text) in _ATTACK or _word(text) == UNKNOWN:
        return UNKNOWN
    return "+".join(known_kind(part) or part.strip() for part in text.split("+"))


@lru_cache(4096)
def told_by_folder(folder: str) -> Labels:
    """What the names in a POSIX path say. One that names both classes gives no label."""
    parts = folder.split("/")
    labels = {label for part in parts if (label := class_named(part))}
    label = labels.pop() if len(labels) == 1 else None
    kind = next(filter(None, map(known_kind, parts)), UNKNOWN) if label else UNKNOWN
    return Labels(label, NONE if label == "bona_fide" else kind, split_of_path(parts))


def _word(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).lower())
