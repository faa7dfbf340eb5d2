"""What an operation is: a subclass's fields are its request, and `run` gives its result."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, TypeAdapter

from specimen.core.library import Library
from specimen.core.options import Strict, parts_of
from specimen.core.progress import Progress
from specimen.core.settings import Lane
from specimen.operations.fields import Flag, Role

R = TypeVar("R")
S = TypeVar("S", bound=BaseModel)
K = TypeVar("K", bound=Role)


@dataclass(frozen=True)
class Context:
    library: Library = field(default_factory=Library)
    progress: Progress | None = None
    """It cancels the work by raising."""
    source: str | None = None
    """In a job, what the service calls the data that it reads."""


class Operation(Strict, Generic[R]):
    model_config = ConfigDict(defer_build=True)

    arguments: ClassVar[tuple[str, ...]] = ()
    """The fields that a command takes by their place."""
    positional: ClassVar[tuple[str, ...] | None] = None
    """The same for the Python call, where that differs."""
    flags: ClassVar[Mapping[str, Flag]] = {}
    examples: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Requests for the service's docs, each under a few words."""
    operators_only: ClassVar[bool] = False

    def run(self, context: Context) -> R:
        raise NotImplementedError

    def summary(self, result: R) -> str:
        """What the command prints."""
        raise NotImplementedError

    def printed(self, result: R) -> dict[str, Any]:
        """What it prints under `--json`."""
        return self.result_type().dump_python(result, mode="json")

    def failures(self, result: R) -> Sequence[str]:
        """With any of these, the command exits with 1."""
        return ()

    def returned(self, result: R, library: Library) -> Any:
        """What the Python call gives, where an opened asset serves better than its description."""
        return result

    def pinned(self, library: Library) -> dict[str, Any]:
        """Before a job is queued: refuses what can be told at once, and gives assets at today's versions."""
        return {}

    def lane(self, library: Library) -> Lane:
        """The queue of its job."""
        return "cpu"

    def files(self, result: R, library: Library) -> Iterable[Path]:
        """What a job offers for download, beside the outputs and `result.json`."""
        return ()

    def portable(self, scratch: Path) -> Self:
        """Before it goes to a service: the request, with files that need no others beside them."""
        return self

    def needs_operator(self) -> str | None:
        """What this request does that only a service's operator may do."""
        return None

    def settings(self, model: type[S], **replaced: Any) -> S:
        """The fields that the request inherits from `model`."""
        given = {key: getattr(self, key) for key in self.model_fields_set & model.model_fields.keys()}
        return model.model_construct(**given | replaced)

    @classmethod
    def result_type(cls) -> TypeAdapter[R]:
        known = (vars(base).get("__pydantic_generic_metadata__", {}) for base in cls.__mro__)
        return TypeAdapter(next(one["args"][0] for one in known if one.get("origin") is Operation))

    @classmethod
    def roles(cls, role: type[K]) -> dict[str, K]:
        """The fields that have such a role."""
        return {
            name: part
            for name, one in cls.model_fields.items()
            for part in (*one.metadata, *parts_of(one.annotation))
            if isinstance(part, role)
        }

    @classmethod
    def field_named(cls, key: str) -> str:
        """The field that a key of a request sets."""
        for name, one in cls.model_fields.items():
            if isinstance(one.validation_alias, AliasChoices) and key in one.validation_alias.choices:
                return name
        return key
