"""Says what to install when the `ml` extra is missing."""

from importlib.util import find_spec

from specimen.core.errors import SpecimenError

TORCH = ("torch", "timm", "safetensors")


def require(purpose: str, modules: tuple[str, ...] = TORCH) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise SpecimenError(
            f"{purpose} needs {', '.join(missing)}: in Specimen's folder, pip install '.[ml]'"
        )
