"""Samples made with hidden parameters, from which tuning must find them again."""

import pytest
from benchmarks.recovery import HIDDEN, misses, recovered


@pytest.mark.parametrize("view", HIDDEN)
@pytest.mark.slow
def test_tuning_recovers_what_was_hidden(view, library, tmp_path):
    assert not misses(recovered(view, tmp_path, seed=1))
