import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specimen.evaluation.audit.separation import Trait, separate


def run(traits, attack, people=None):
    rows = np.arange(len(attack))
    return separate(traits, np.array(attack), rows if people is None else np.array(people), rows)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6), st.integers(0, 4)), min_size=1, max_size=30))
def test_any_small_set_gives_sound_figures_or_none(rows):
    attack, people, values = map(np.array, zip(*rows, strict=True))
    found = run([Trait("kind", values), Trait("size", values * 1.5)], attack, people)
    if min(len(set(people[attack])), len(set(people[~attack]))) < 2:
        assert found is None
    else:
        assert 0 <= found.interval[0] <= found.auc <= found.interval[1] <= 1 and 0 < found.p <= 1


def test_the_auc_is_near_the_true_one():
    rng = np.random.default_rng(0)
    attack = rng.random(4000) < 0.3
    found = run(
        [Trait("size", rng.normal(size=4000) - attack), Trait("noise", rng.integers(0, 9, 4000))], attack
    )
    assert found.auc == pytest.approx(0.76, abs=0.02)  # Φ(1 / √2)


def test_a_leak_spread_over_many_rare_levels():
    scenes = np.arange(400) // 4
    assert run([Trait("scene", scenes)], scenes % 2 == 0).p < 1e-6


def test_a_persons_own_value_does_not_carry_across_folds():
    people = np.arange(400) // 10
    found = run([Trait("camera", people)], people % 2 == 0, people)
    assert (found.auc, found.p) == (0.5, 1)


@pytest.mark.parametrize(("people", "images", "share"), [(12, 1, 0.5), (30, 8, 0.5), (150, 1, 0.06)])
def test_chance_is_seldom_significant(people, images, share):
    rng = np.random.default_rng(1)
    who = np.arange(people).repeat(images)
    alarms = 0
    for _ in range(100):
        traits = [Trait("size", rng.normal(size=people)[who]), Trait("kind", rng.geometric(0.5, people)[who])]
        alarms += run(traits, (rng.permutation(people) < share * people)[who], who).p < 0.05
    assert alarms <= 5
