import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from specimen.core.distributions import Distribution
from specimen.core.randomness import shuffled, unit


def draws(count=4000, **content):
    distribution = Distribution.model_validate(content)
    return [distribution.draw(unit(0, i)) for i in range(count)]


def test_each_kind_gives_what_it_says():
    assert set(draws(5, constant="a")) == {"a"}
    assert Counter(draws(choice={"a": 3, "b": 1, "c": 0}))["a"] == pytest.approx(3000, abs=100)
    assert set(draws(uniform=[1, 4])) == {1, 2, 3, 4}
    assert np.mean(draws(uniform=[0.0, 1.0])) == pytest.approx(0.5, abs=0.02)
    assert np.std(draws(normal={"mean": 5, "sd": 2})) == pytest.approx(2, abs=0.08)
    assert all(re.fullmatch(r"[A-Z][XY]-\d\d#", text) for text in draws(200, pattern=r"?[XY]-##\#"))
    assert set(draws(200, uniform=["2020-02-28", "2020-03-01"])) == {"2020-02-28", "2020-02-29", "2020-03-01"}


def test_truncation_does_not_pile_values_on_the_limit():
    values = np.array(draws(normal={"mean": 0, "sd": 1, "min": 0}))
    assert values.min() >= 0
    assert values.mean() == pytest.approx((2 / np.pi) ** 0.5, abs=0.03)


def test_a_mixture_follows_its_weights():
    values = np.array(
        draws(mixture=[{"uniform": [0.0, 1.0], "weight": 1}, {"uniform": [5.0, 6.0], "weight": 3}])
    )
    assert (values > 2).mean() == pytest.approx(0.75, abs=0.03)
    assert values[values > 2].mean() == pytest.approx(5.5, abs=0.03)


@pytest.mark.parametrize(
    "content",
    [
        {},
        {"constant": 1, "uniform": [0, 1]},
        {"uniform": [3, 1]},
        {"choice": {"a": 0}},
        {"choice": ["a"], "weights": [1, 2]},
        {"normal": {"mean": 0, "sd": 1, "min": 50}},
        {"unifrom": [0, 1]},
    ],
)
def test_nonsense_is_refused(content):
    with pytest.raises(ValidationError):
        Distribution.model_validate(content)


@given(st.integers(1, 300), st.integers(0, 2**64 - 1))
def test_a_shuffle_loses_and_doubles_nothing(size, seed):
    assert sorted(shuffled(i, size, seed) for i in range(size)) == list(range(size))
