"""Keeps the values generated for an imported template apart from its samples' values.

The sieve is a row of bits, a quarter of them set, and a value is refused if its hash falls on a set one.
Every sample's value does, and so does a quarter of all other values: the sieve tells two bits about a guess,
so nobody can recover a value from it, or confirm one.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from anyascii import anyascii

from specimen.core.randomness import derive
from specimen.people.mrz import check_digit

_SPARSENESS = 4
_LEAST_BITS = 256
_FEWEST_CHECKED_DIGITS = 6


def make_sieve(values: Iterable[str], rng: np.random.Generator) -> str:
    """As hexadecimal digits. `rng` sets the decoy bits, so its seed must be secret, and no value."""
    keys = {_key(value) for value in values}
    size = _LEAST_BITS
    while size < 2 * _SPARSENESS * len(keys):  # at least half of the set bits are decoys
        size *= 2
    bits = np.zeros(size, bool)
    bits[[key % size for key in keys]] = True
    bits[rng.permutation(np.flatnonzero(~bits))[: size // _SPARSENESS - bits.sum()]] = True
    return np.packbits(bits).tobytes().hex()


def refuses(sieve: str, value: str) -> bool:
    digit, bit = divmod(_key(value) % (4 * len(sieve)), 4)
    return bool(int(sieve[digit], 16) & (8 >> bit))


def name_parts(name: str) -> list[str]:
    return re.findall(r"[^\s,-]+", name)


def passes_a_check(value: str) -> bool:
    """Whether a number satisfies one of the check-digit schemes that issuers commonly use."""
    plain = _plain(value)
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


def _key(value: str) -> int:
    return derive(0, "sieve", _plain(value))


def _plain(value: str) -> str:
    """Case, accents and punctuation do not make a value another one."""
    return re.sub(r"[^A-Z0-9]", "", anyascii(value).upper())
