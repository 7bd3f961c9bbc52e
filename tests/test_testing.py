import numpy as np
import pytest

from exactsig.reference import write_table
from exactsig.testing import assert_matches

POINTS = {"linspace": [-30, 30, 61], "dtype": "float32"}
LOGISTIC = {"kind": "kernel", "kernel": "logistic", "points": POINTS}


def stable(x, library=np):
    small = library.exp(-abs(x))
    return small / (1 + small) ** 2


def naive(x, library=np):
    s = 1 / (1 + library.exp(-x))
    return s * (1 - s)


def test_a_function_gets_the_backends_floats():
    assert assert_matches(LOGISTIC, stable).errors["phi"].dtype == "float32"
    with pytest.raises(AssertionError, match=r"FAIL(.|\n)*x = 17\.0: got 0\.0"):
        assert_matches(LOGISTIC, naive)


@pytest.mark.parametrize("name", ["t.json", "t.npz", "t.csv"])
def test_arrays_against_a_stored_table(tmp_path, name):
    write_table(LOGISTIC, tmp_path / name)
    x = np.linspace(-30, 30, 61)
    assert_matches(tmp_path / name, stable(x))
    assert_matches(tmp_path / name, {"phi": stable(np.float32(x))})
    with pytest.raises(AssertionError, match="shape"):
        assert_matches(tmp_path / name, stable(x)[1:])


def test_a_single_number():
    problem = {"kind": "integral", "integrand": "x**2", "domain": [0, 1]}
    assert_matches(problem, 1 / 3, ulps=0)
    with pytest.raises(AssertionError):
        assert_matches(problem, float(np.float32(1 / 3)))


@pytest.mark.backends
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("backend", ["torch", "jax.numpy"])
def test_other_libraries_arrays(backend, dtype):
    library = pytest.importorskip(backend)

    def tensor(x):
        x = library.asarray(x, dtype=getattr(library, dtype))
        return x.requires_grad_() if backend == "torch" else x

    assert assert_matches(LOGISTIC, lambda x: stable(tensor(x), library)).errors["phi"].dtype == dtype
    assert_matches(LOGISTIC, stable(tensor(np.linspace(-30, 30, 61)), library))
    with pytest.raises(AssertionError):
        assert_matches(LOGISTIC, lambda x: naive(tensor(x), library))
