from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from flint import arb

from exactsig.numbers import Value
from exactsig.parallel import spread, using


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_workers_compute_at_the_callers_precision(pool):
    def total():
        return Value.computed(lambda: sum(spread(lambda k: arb(k).sqrt(), range(6)), arb(0))).digits(60)

    with pool(2) as executor, using(executor):
        spread_out = total()
    assert spread_out == total() == Value.sum(Value(k).apply("sqrt") for k in range(6)).digits(60)
