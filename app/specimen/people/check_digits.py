"""Common check-digit schemes. An imported template's numbers pass none, so no real system takes them."""

import re
from collections.abc import Iterator

from anyascii import anyascii

from specimen.people.mrz import check_digit

_FEWEST_CHECKED_DIGITS = 6


def passes_a_check(value: str) -> bool:
    """Whether a number satisfies one of the check-digit schemes that issuers commonly use."""
    plain = re.sub(r"[^A-Z0-9]", "", anyascii(value).upper())
    digits = re.sub(r"\D", "", plain)
    return len(digits) >= _FEWEST_CHECKED_DIGITS and any(_checks(plain, digits))


def _checks(plain: str, digits: str) -> Iterator[bool]:
    number, backwards = int(digits), [int(digit) for digit in reversed(digits)]
    yield sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(backwards)) % 10 == 0
    yield check_digit(plain[:-1]) == plain[-1]
    yield number // 10 % 11 % 10 == number % 10  # the remainder by 11, of which 10 is written 0
    yield sum(digit * place for place, digit in enumerate(backwards, 1)) % 11 == 0
    yield sum(digit * 2**place for place, digit in enumerate(backwards)) % 11 == 1  # ISO 7064, MOD 11-2
    yield number % 97 == 1 or 97 - number // 100 % 97 == number % 100
    yield plain[-1] == "TRWAGMYFPDXBNJZSQVHLCKE"[number % 23]
