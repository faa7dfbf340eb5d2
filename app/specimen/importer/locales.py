"""Finds the locale whose names look most like the samples'."""

import importlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from math import log

from specimen.people.names import locales, script_of
from specimen.template.fonts import Fonts

USUAL = "en_GB"
_LISTS = ("first_names", "last_names", "first_names_female", "first_names_male")
_NAMES_READ = 1500


def likeliest_locale(names: Sequence[str], fonts: Fonts) -> str:
    """By letter triples, among the locales that the fonts can print."""
    seen = _triples(names)
    if not seen:
        return USUAL
    script = Counter(map(script_of, names)).most_common(1)[0][0]
    scores = {}
    for locale in locales():
        own = _names_of(locale)
        if own and script_of(own[0]) == script and fonts.fallback(own[0], 400, False):
            counts = _triples(own)
            total = counts.total()
            scores[locale] = sum(times * log(counts[triple] / total + 2e-5) for triple, times in seen.items())
    return max(scores, key=lambda locale: scores[locale], default=USUAL)


def _triples(names: Iterable[str]) -> Counter[tuple[str, ...]]:
    text = f" {'  '.join(names).casefold()} "
    return Counter(zip(text, text[1:], text[2:], strict=False))


@cache
def _names_of(locale: str) -> list[str]:
    provider = importlib.import_module(f"faker.providers.person.{locale}").Provider
    lists = [getattr(provider, name, ()) for name in _LISTS]
    found = sorted(
        {name for one in lists if isinstance(one, Iterable) for name in one if isinstance(name, str) and name}
    )
    return found[:: len(found) // _NAMES_READ + 1]
