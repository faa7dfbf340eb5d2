"""Fills a page's template. Every value is escaped."""

from importlib.metadata import version
from typing import Any


def percent(rate: float | None) -> str:
    """With more digits near the ends, so that a few errors never read as none, nor as all."""
    if rate is None:
        return "–"
    if rate in (0, 1):
        return f"{rate:.0%}"
    nearest = min(abs(rate), abs(1 - rate))
    return f"{rate:.{1 if nearest >= 0.001 else 2 if nearest >= 0.0001 else 4}%}"


def render_page(package: str, template: str, /, **context: Any) -> str:
    """The template in the package's folder `pages`. It extends `base.html`."""
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package, "pages"), PackageLoader("specimen.core", "pages")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "number": _number}
    return environment.get_template(template).render(context, version=version("specimen"))


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.4g}"
