"""The fields that mean something else on a service than on the user's machine: data, files and folders.

Each has a role. The service turns every field that has one into a place of its own, so no request can name a
path there.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from pydantic import BeforeValidator, Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from specimen.core.library import NAME
from specimen.core.options import Listed

if TYPE_CHECKING:
    from specimen.datasets import Dataset
    from specimen.detectors import Detector

    _Data: TypeAlias = Path | Dataset
    _Detector: TypeAlias = str | Detector
else:  # so that a command imports only what it uses
    _Data = _Detector = Any


class Role:
    pass


@dataclass(frozen=True)
class Images(Role):
    """DATA. On a service: a finished batch's id, the name of uploaded data, or a zip."""

    table: bool = False
    """A table of labels, without the images, will do too."""


@dataclass(frozen=True)
class Input(Role):
    """A file that is read. A service is sent it, or a folder as a zip."""

    folder: bool = False
    job: tuple[str, str] | None = None
    """A kind of job and one of its files: on a service, the id of such a job may stand for that file."""
    words: tuple[str, ...] = ()
    """Names of our own that may stand for a file."""


@dataclass(frozen=True)
class Output(Role):
    """A file that is written. A job keeps it under `name`, unless its request says `false` for the field."""

    name: str
    private: bool = False
    """It shows samples, so it is in no archive, and only its owner can read it."""
    default: str | None = None
    """Where a command writes it unless told otherwise, with other fields in braces."""
    usual: bool = True
    """If not, a job writes it only where its request says `true`."""

    def __get_pydantic_json_schema__(self, *_: Any) -> dict[str, Any]:
        return {"type": "boolean"}


@dataclass(frozen=True)
class Local(Role):
    """Has no meaning on a service."""

    work: bool = False
    """The folder to resume from. A job is given its own."""


@dataclass(frozen=True)
class Flag:
    """How the command line takes a field, where its name and type do not say."""

    names: tuple[str, ...] = ()
    metavar: str | None = None
    parse: Callable[[Any], Any] | None = None
    """From the text, or all the texts of a repeated option, to the field's value."""
    adds: bool = False
    """To what `--request` holds for the field, instead of replacing that."""


def _data(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return Path(value)
    if not hasattr(value, "labelled"):
        raise ValueError("should name a folder of images")
    return value


def _detector(value: Any) -> Any:
    if not isinstance(value, str) and not hasattr(value, "score"):
        raise ValueError("should be a detector's name")
    return value


_TEXT = WithJsonSchema({"type": "string"})
_DataField = Annotated[_Data, BeforeValidator(_data), _TEXT]
Data = Annotated[_DataField, Images()]
Labels = Annotated[_DataField, Images(table=True)]
File = Annotated[SkipJsonSchema[Path], Input()]
Folder = Annotated[SkipJsonSchema[Path], Input(folder=True)]
ScoresFile = Annotated[Path, _TEXT, Input(job=("scorings", "scores.csv"))]
Work = Annotated[SkipJsonSchema[Path | None], Local(work=True)]
Name = Annotated[str, Field(pattern=f"^{NAME.pattern}$", description="The name to use it by")]
NamedDetector = Annotated[_Detector, BeforeValidator(_detector), _TEXT]
Detectors = Annotated[list[NamedDetector], Listed, Field(max_length=20)]
META_SUFFIX = ".meta.json"
"""Of the file that lies beside a scores file, and travels with it."""
DATA = "A batch, a public data set, or a folder of labelled images"
