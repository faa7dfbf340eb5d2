"""Names and places by locale, from Faker."""

import importlib
import importlib.util
import pkgutil
import random
import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import faker.providers.person
from faker import Factory
from faker.providers.address import Provider as Places

from specimen.core.errors import hint
from specimen.people.attributes import read_text

_SCRIPT_LOCALES = {"CYRILLIC": "ru_RU", "GREEK": "el_GR", "ARABIC": "ar_AA"}
_DEPRECATED = {"fr_QC"}
_UNSEXED = {"en_PK", "en_TH"}
"""Faker has one list of given names for these, and a name's form does not tell its sex."""
_ONE_AT_A_TIME = threading.Lock()
_PROVIDERS = [f"faker.providers.{name}" for name in ("person", "address", "company", "job")]


@cache
def locales() -> tuple[str, ...]:
    """Those that Faker has names for."""
    modules = pkgutil.iter_modules(faker.providers.person.__path__)
    return tuple(sorted({module.name for module in modules if "_" in module.name} - _DEPRECATED - _UNSEXED))


def read_locale(text: str) -> str:
    wanted = text.replace("-", "_").lower()
    for locale in locales():
        if locale.lower() in (wanted, f"{wanted}_{wanted}"):
            return locale
    if wanted in map(str.lower, _UNSEXED):
        raise ValueError(f"{text} has no names by sex; choose another locale, or give the names in rows")
    raise ValueError(f"'{text[:80]}' is not a locale; {hint(text, locales())}")


def script_of(text: str) -> str:
    """The first word of the Unicode name of the first letter: LATIN, GREEK and so on."""
    return next((unicodedata.name(char, "?").split()[0] for char in text if char.isalpha()), "")


def locale_for(name: str, usual: str) -> str:
    """A locale whose names are written in the same script as this one."""
    script = script_of(name)
    if not script or script == script_of(fake(usual, "last_name", 0)):
        return usual
    return _SCRIPT_LOCALES.get(script, "en_GB")


@lru_cache(1024)
def fake(locale: str, method: str, seed: int) -> str:
    generator = _generator(locale if method.startswith(("first_name", "last_name")) else _with_places(locale))
    with _ONE_AT_A_TIME:
        generator.random.seed(seed)
        text = read_text(str(getattr(generator, method)()))
    return re.sub(r"\b0", "1", text) if method == "street_address" else text  # no house is number 08


def sex_of(given_names: str, surname: str, locale: str) -> str | None:
    """The sex that a name suggests: by its own locale, else by the vote of all locales."""
    first = given_names.replace("-", " ").casefold().split()[:1]
    for among in ((locale,), locales()):
        votes = sum(_sexes(one, "first").get(name, 0) for one in among for name in first)
        votes = votes or _sexes(locale, "last").get(surname.casefold(), 0)
        if votes or not first:
            break
    return None if votes == 0 else "F" if votes > 0 else "M"


@cache
def _sexes(locale: str, part: str) -> dict[str, int]:
    """Name → 1 if only women have it, -1 if only men."""
    provider = importlib.import_module(f"faker.providers.person.{locale}").Provider
    lists: dict[str, Any] = _missing_lists(locale)
    female, male = (
        {name.casefold() for name in lists.get(key, getattr(provider, key, ())) if isinstance(name, str)}
        for key in (f"{part}_names_female", f"{part}_names_male")
    )
    return {name: (name in female) - (name in male) for name in female | male}


def _missing_lists(locale: str) -> dict[str, list[str]]:
    """Faker's Lithuanian names are in one list. Men's end in -s, and women's surnames take an ending."""
    if locale != "lt_LT":
        return {}
    provider = importlib.import_module("faker.providers.person.lt_LT").Provider
    given, surnames = sorted(provider.first_names), sorted(provider.last_names)
    return {
        "first_names_male": [name for name in given if name.endswith("s")],
        "first_names_female": [name for name in given if not name.endswith("s")],
        "last_names_male": surnames,
        "last_names_female": [re.sub("(ius|[aiyu]s|a)$", "ienė", name) for name in surnames],
    }


@cache
def _with_places(locale: str) -> str:
    """For a locale without towns, Faker mixes its names into English patterns; take a neighbour's."""
    kin = [other for other in locales() if other[:2] == locale[:2] and locale[:2] != "en"]
    for candidate in (locale, *kin):
        if importlib.util.find_spec(module := f"faker.providers.address.{candidate}"):
            provider = importlib.import_module(module).Provider
            if provider.city is not Places.city or provider.city_formats != Places.city_formats:
                return candidate
    return "en_GB"


@cache
def _generator(locale: str) -> Any:
    generator: Any = Factory.create(locale, providers=list(_PROVIDERS), use_weighting=False)
    generator.random = random.Random()
    for provider in generator.providers:
        vars(provider).update(_missing_lists(locale))
        # Some locales build their lists from sets, whose order changes with PYTHONHASHSEED.
        for name in dir(type(provider)):
            values: Any = getattr(type(provider), name, None)
            listed = isinstance(values, list | tuple | set) or ("name" in name and isinstance(values, dict))
            if listed and _all_text(values):
                setattr(provider, name, tuple(sorted(values)))
    return generator


def _all_text(values: Iterable[object]) -> bool:
    return all(isinstance(value, str) for value in values)
