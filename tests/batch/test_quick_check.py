"""The quick look at a row may doubt a good one, but must never pass one that cannot be made."""

import random

import pytest

from specimen.core.errors import InputError
from specimen.plan.request import Request
from specimen.plan.resolve import make_plan

LETTERS = ("Il.", "WM", "AVTAW", "ßŒǄ", "ЖЩШ", "محمد", "山", "1<A", "-")


def rows(rng, count):
    for _ in range(count):
        yield {
            "surname": "".join(rng.choices(rng.choice(LETTERS), k=rng.choice((3, 8, 20, 30, 36, 42, 60)))),
            "document_number": "A1" * rng.choice((2, 4, 4, 5, 12)),
            "birth_date": f"{rng.choice((1890, 1950, 1980, 1990, 2020))}-03-04",
            "issue_date": f"{rng.choice((1985, 2021, 2025))}-01-02",
            "attack": rng.choice(("none", "none", "crop-replace", "print")),
        }


@pytest.mark.parametrize("template", ["utopia-id", "utopia-passport"])
def test_it_agrees_with_making_the_record(library, template):
    request = Request(templates=[template], rows=list(rows(random.Random(1), 400)))
    plan, sure, bad = make_plan(request, library, check=False), 0, 0
    for unit in plan.layout:
        passed = plan.surely_makes(unit)
        sure += passed
        try:
            plan.try_out(unit)
        except InputError:
            bad += 1
            assert not passed, plan.entries[unit.index]
    assert sure > 10 and bad > 100
