"""Invents people and values for an imported template: shaped like its samples', and never one of them."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from specimen.core.randomness import derive
from specimen.people.person import AttributeConflict, Person, Population, invent
from specimen.people.sieve import name_parts, passes_a_check, refuses
from specimen.template.spec import DATES, Imported

NAMES = ("surname", "given_names")
_TRIES = 200
_SHAPED_TRIES = 40  # a locale may have no name of the samples' length
_VALIDITY = {"issue_date", "expiry_date"}
_EXHAUSTED = "every value that the template can make might be a sample's; give it more values"


def invent_apart(
    given: Mapping[str, Any], among: Population, seed: int, retries: Mapping[str, int], imported: Imported
) -> Person:
    """As `invent`. What the user gave stands, and so does a date that follows from it."""
    fixed = given.keys() | (_VALIDITY if _VALIDITY & given.keys() else set())
    own_seed, again = seed, Counter(retries)
    for attempt in range(_TRIES):
        person = invent(given, among, own_seed, again)
        refused = [
            name
            for name, value in person.attributes.items()
            if name not in fixed and not _suits(name, str(value), imported, attempt)
        ]
        if not refused:
            return person
        if set(refused) & set(DATES):
            own_seed = derive(seed, "apart", attempt)
        else:
            again.update(refused)
    raise AttributeConflict(refused[0], _EXHAUSTED)


def value_apart(name: str, make: Callable[[int], str], seed: int, imported: Imported) -> str:
    """The first value of `make(seed)` that suits. Raises AttributeConflict."""
    for attempt in range(_TRIES):
        if _suits(name, value := make(derive(seed, attempt)), imported, attempt):
            return value
    raise AttributeConflict(name, _EXHAUSTED)


def _suits(name: str, value: str, imported: Imported, attempt: int) -> bool:
    shape = imported.shapes.get(name) if attempt < _SHAPED_TRIES else None
    if shape and not (shape.length[0] <= len(value) <= shape.length[1] and len(value.split()) <= shape.words):
        return False
    if name not in imported.identifying:
        return True
    parts = name_parts(value) if name in NAMES else [value]
    if any(refuses(imported.sieve, part) for part in parts):
        return False
    return name in DATES or not passes_a_check(value)
