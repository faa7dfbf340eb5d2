"""The names that people give to the splits of a data set."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_USUAL = {
    "train": ("train", "training"),
    "validation": ("validation", "validate", "valid", "val", "dev", "devel", "development"),
    "test": ("test", "testing", "holdout", "heldout"),
}
# Some sets use these for validation and others for testing, so they keep their own names.
_OTHERS = ("tune", "check", "eval", "evaluation")
_SPLIT_OF = {word: split for split, words in _USUAL.items() for word in words} | {w: w for w in _OTHERS}
_WORD = re.compile(rf"({'|'.join(_SPLIT_OF)})(?:s|set|split)?\d*")


@lru_cache(1024)
def read_split(text: str) -> str:
    """`train`, `validation` or `test` for any of their spellings; another name stays, in lower case."""
    name = unicodedata.normalize("NFKC", text).casefold().strip().rstrip(".")
    return _whole(name) or name


def split_named(name: str) -> str | None:
    """The split in a name such as `train`, `test_set`, `val2017` or `val_split_SIDTD`."""
    found = {_SPLIT_OF[word[1]] for word in map(_WORD.fullmatch, re.split(r"[\W_]+", name.lower())) if word}
    return _whole(name) or (found.pop() if len(found) == 1 else None)


def split_of_path(folders: Iterable[str]) -> str | None:
    """The plainest name counts, and of equals the innermost: `test_data/train` holds training images."""
    named = [(split, name) for name in folders if (split := split_named(name))]
    best = max(reversed(named), key=lambda one: (bool(_whole(one[1])), one[0] in _USUAL), default=None)
    return best[0] if best else None


def is_held_out(split: str | None) -> bool:
    """Whether the name says that its images are not for training."""
    return split_named(split or "") not in (None, "train")


def _whole(name: str) -> str | None:
    """With a number, such as `test2`, it is one of several, and not that split itself."""
    word = None if name[-1:].isdigit() else _WORD.fullmatch(re.sub(r"[\W_]+", "", name.lower()))
    return _SPLIT_OF[word[1]] if word else None
