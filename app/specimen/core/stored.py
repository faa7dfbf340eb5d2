"""The index of a stored asset: a JSON object with a `format_version`."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from specimen.core.errors import InputError, SpecimenError
from specimen.core.library import Asset

T = TypeVar("T")
_INDEX = "index.json"


def check_format(found: int, newest: int, what: str) -> None:
    if found > newest:
        raise InputError(
            f"{what} has format version {found}, and this Specimen reads up to {newest}; upgrade Specimen"
        )


def write_index(folder: Path, version: int, content: Mapping[str, Any]) -> None:
    (folder / _INDEX).write_text(json.dumps({"format_version": version, **content}, sort_keys=True))


def read_index(asset: Asset, newest: int, parse: Callable[[Any], T]) -> T:
    """What `parse` makes of the index. A missing key or a wrong type in it is reported as damage."""
    try:
        index = json.loads((asset.folder / _INDEX).read_bytes())
        check_format(index["format_version"], newest, asset.reference)
        return parse(index)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(asset, _INDEX) from error


def damaged(asset: Asset, file: str) -> SpecimenError:
    # Adding it again would not be enough: a version's folder is never overwritten.
    return SpecimenError(f"{file} of {asset.reference} is damaged; remove {asset.folder}, and add it again")
