"""A service's whole URL and its headers. They are kept apart from the record, and no message repeats them."""

import os
import re
from collections.abc import Mapping
from typing import Literal
from urllib.parse import quote, urlsplit

import httpx
from pydantic import Field, ValidationError

from specimen.core.errors import InputError, SpecimenError
from specimen.core.library import Asset, Library
from specimen.core.options import Strict

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[A-Za-z0-9_-]{1,100}")
_HEADER_VALUE = re.compile(r"[\x20-\x7e]{1,16384}")
_OURS = ("content-type", "content-length", "transfer-encoding")
_LIKE_A_KEY = re.compile(r"(?<=/)(?=[^/]*\d)[^/]{16,}")


class Access(Strict):
    format_version: Literal[1] = 1
    url: str = Field(repr=False)
    headers: dict[str, str] = Field(repr=False)

    @classmethod
    def of(cls, url: str, headers: Mapping[str, str]) -> "Access":
        try:
            parsed = httpx.URL(url.strip())
            usable = parsed.scheme in ("http", "https") and parsed.host and urlsplit(url.strip()).port != 0
        except (httpx.InvalidURL, ValueError):
            usable = False
        if not usable:
            raise InputError("the URL must look like https://host/detect, with http or https")
        return cls(url=url.strip(), headers=_checked(headers))

    @classmethod
    def load(cls, asset: Asset, library: Library) -> "Access":
        try:
            return cls.model_validate_json(library.secret(asset) or b"")
        except ValidationError:
            raise SpecimenError(
                f"the address of {asset.name} is missing, or was stored by a newer Specimen; add it again"
            ) from None

    @property
    def public_url(self) -> str:
        """Without credentials, query, or a part of the path that could be a key."""
        parts = urlsplit(self.url)
        path = _LIKE_A_KEY.sub("…", parts.path.partition(";")[0])
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"

    def resolved(self) -> tuple[str, dict[str, str]]:
        """With each `${NAME}` read from the environment."""
        url = _VARIABLE.sub(lambda found: quote(_variable(found), safe=""), self.url)
        return url, _checked({name: _VARIABLE.sub(_variable, value) for name, value in self.headers.items()})


def _variable(found: re.Match[str]) -> str:
    if not (value := os.environ.get(found[1], "").strip()):
        raise InputError(f"the detector needs the environment variable {found[1]}, which is not set")
    return value


def _checked(headers: Mapping[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise InputError("a header's name has only letters, digits, '-' and '_'")
        if name.lower() in _OURS:
            raise InputError(f"the header {name} is set for each request; leave it out")
        if not _HEADER_VALUE.fullmatch(value.strip()):
            raise InputError("a header's value must be one line of ASCII text, and not empty")
    return {name: value.strip() for name, value in headers.items()}
