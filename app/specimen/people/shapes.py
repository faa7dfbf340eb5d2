"""Invents people and values for an imported template, of about the length of its samples' values.

No value is avoided for being a sample's: whoever saw which values never appear would learn the samples.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from specimen.core.randomness import derive
from specimen.people.check_digits import passes_a_check
from specimen.people.person import AttributeConflict, Person, Population, invent
from specimen.template.spec import Imported

_TRIES = 200
_SHAPED_TRIES = 40  # a locale may have no name of the samples' length


def invent_shaped(
    given: Mapping[str, Any], among: Population, seed: int, retries: Mapping[str, int], imported: Imported
) -> Person:
    """As `invent`. What the user gave stands."""
    again = Counter(retries)
    for _ in range(_SHAPED_TRIES):
        person = invent(given, among, seed, again)
        drawn = {name: str(value) for name, value in person.attributes.items() if name not in given}
        if not (misfits := [name for name, value in drawn.items() if not _fits(name, value, imported)]):
            break
        again.update(misfits)
    return person


def value_shaped(name: str, make: Callable[[int], str], seed: int, imported: Imported) -> str:
    """The first value of `make(seed)` that fits and can be no real number. Raises AttributeConflict."""
    for attempt in range(_TRIES):
        value = make(derive(seed, attempt))
        valid = name in imported.identifying and passes_a_check(value)
        if not valid and (attempt >= _SHAPED_TRIES or _fits(name, value, imported)):
            return value
    raise AttributeConflict(name, "all its values have a valid check digit; give the template more values")


def _fits(name: str, value: str, imported: Imported) -> bool:
    shape = imported.shapes.get(name)
    return not shape or (
        shape.length[0] <= len(value) <= shape.length[1] and len(value.split()) <= shape.words
    )
