"""A suite: one or more requests under a name and a version."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from specimen.core.errors import InputError, hint
from specimen.core.files import decode_text, parse_json, read_limited
from specimen.core.options import Strict, read_settings
from specimen.core.stored import check_format

FORMAT_VERSION = 1
BUNDLED = ("quick", "standard", "robustness", "fairness")
_MAX_BYTES = 16 * 2**20
_Name = Annotated[str, Field(pattern="^[a-z0-9][a-z0-9_-]{0,39}$")]


class Title(Strict):
    """What a suite is called, and what is asked of its scores."""

    name: _Name = "own"
    version: int = Field(1, ge=1, le=10**6)
    about: str = Field("", max_length=500)
    slices: list[str] | None = Field(None, max_length=50, description="By default, all that vary")
    check_images: int | None = Field(None, ge=0, le=5000, description="For the compression check")
    fairness: bool = Field(
        False, description="Give each group of the portraits an equal share, and open with that verdict"
    )


class Suite(Title):
    format_version: int = FORMAT_VERSION
    common: dict[str, Any] = Field({}, description="Keys that every part has, unless it gives its own")
    parts: dict[_Name, dict[str, Any]] = Field(min_length=1, max_length=20, description="Name → request")

    @property
    def title(self) -> Title:
        return Title(**self.model_dump(include=set(Title.model_fields)))


def is_bundled(suite: Path) -> bool:
    return str(suite) in BUNDLED


def read_suite(suite: Path) -> Suite:
    """A bundled suite's name, or a file. A file that has no `parts` is one request."""
    path = Path(__file__).with_name("bundled") / f"{suite}.json" if is_bundled(suite) else suite
    if not path.is_file():
        raise InputError(f"the suite '{str(suite)[:200]}' is no file; {hint(suite.name.lower(), BUNDLED)}")
    content = parse_json(decode_text(read_limited(path, _MAX_BYTES), path.name), path.name)
    if not isinstance(content, dict):
        raise InputError(f"{path.name} should hold one JSON object: a request, or a suite with parts")
    if isinstance(found := content.get("format_version"), int):
        check_format(found, FORMAT_VERSION, path.name)
    if "parts" not in content:
        own = {key: content.pop(key) for key in Suite.model_fields if key in content}
        content = own | {"parts": {"all": content}}
    return read_settings(Suite, content, f"the suite {path.name}")
