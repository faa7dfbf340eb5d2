"""Says what to install when the `ml` extra is missing."""

from importlib.util import find_spec

from specimen.core.errors import SpecimenError

TORCH = ("torch", "timm", "safetensors")


class MissingExtraError(SpecimenError):
    """Only an installation mends it, so there is no use in trying again."""


def require(purpose: str, modules: tuple[str, ...] = TORCH) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise MissingExtraError(
            f"{purpose} needs {', '.join(missing)}: in Specimen's folder, pip install '.[ml]'"
        )
