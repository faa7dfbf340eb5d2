"""Judges detectors by their scores, and sets of images by what they hold."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from specimen.evaluation.comparison import compare
    from specimen.evaluation.evaluator import evaluate
    from specimen.evaluation.options import CompareOptions, Options
    from specimen.evaluation.results import Comparison, Evaluation

__all__ = ["CompareOptions", "Comparison", "Evaluation", "Options", "compare", "evaluate"]

# Imported on first use, so that `metrics` and `options` can be had without SciPy and the detectors.
_HOMES = {
    "compare": "comparison",
    "evaluate": "evaluator",
    "CompareOptions": "options",
    "Options": "options",
    "Comparison": "results",
    "Evaluation": "results",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
