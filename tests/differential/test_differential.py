"""A quick slice of the differential tester."""

from random import Random

import pytest
from flint import arb, fmpq

from exactsig.numbers import Value

from .cases import KINDS, names, run
from .checks import assert_digits
from .fuzz import feed, seeds


@pytest.mark.parametrize("kind", KINDS)
def test_random_cases_agree_with_an_independent_method(kind):
    for name in names(seed=0, count=1500):
        if name.startswith(f"{kind}:"):
            run(name)


@pytest.mark.parametrize(
    ("ball", "fault"), [(lambda: arb(1) / 3 + arb(1) / 7, "wrong"), (lambda: arb(0.3, 100), "wide")]
)
def test_a_wrong_or_wide_value_is_caught(ball, fault):
    with pytest.raises(AssertionError, match=fault):
        assert_digits(Random(0), Value.computed(ball), fmpq(1, 3))


def test_damaged_inputs_give_a_result_or_a_clean_error(tmp_path):
    rng = Random(0)
    for seed in seeds(tmp_path):
        feed(seed, tmp_path)
        for _ in range(5):
            place = rng.randrange(1, len(seed))
            feed(
                seed[:place] + rng.randbytes(rng.randint(0, 1)) + seed[place + rng.randint(0, 3) :], tmp_path
            )
