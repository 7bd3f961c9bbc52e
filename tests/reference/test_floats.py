import ml_dtypes
import numpy as np
import pytest

from exactsig.reference.floats import FLOAT_TYPES


@pytest.mark.parametrize(("name", "scalar"), [("float16", np.float16), ("bfloat16", ml_dtypes.bfloat16)])
def test_every_float_of_the_small_types(name, scalar):
    kind = FLOAT_TYPES[name]
    infinity = int(np.array(np.inf, scalar).view(np.uint16))
    positive = np.arange(infinity, dtype=np.uint16).view(scalar).astype(float)
    line = np.concatenate([-positive[:0:-1], positive])
    assert np.array_equal(kind.round(line), line)
    assert np.array_equal(kind.next_after(line, 1), [*line[1:], np.inf])
    assert np.array_equal(kind.next_after(line, -1), [-np.inf, *line[:-1]])
    assert np.array_equal(kind.steps(line, np.full_like(line, line[0])), np.arange(len(line)))
    middles = (positive[1:] + positive[:-1]) / 2
    assert kind.is_tie(middles).all()
    assert not kind.is_tie(line).any()
    assert np.array_equal(kind.round(middles), positive[2 * (np.arange(1, infinity) // 2)])


@pytest.mark.parametrize("name", ["float32", "float64"])
def test_steps_count_floats_across_binades_and_zero(name):
    kind, info = FLOAT_TYPES[name], np.finfo(name)
    start = np.array([0, -info.smallest_subnormal, 1 - info.epsneg, -2, -info.max, info.tiny], name)
    moved = start
    for count in range(1, 6):
        assert np.array_equal(kind.next_after(moved.astype(float), 1), np.nextafter(moved, np.inf))
        moved = np.nextafter(moved, np.inf)
        assert (kind.steps(start.astype(float), moved.astype(float)) == count).all()


def test_nan_and_infinity_are_never_close():
    kind = FLOAT_TYPES["float32"]
    x, y = np.array([[np.nan, np.nan], [np.inf, kind.largest], [np.inf, -np.inf], [np.inf, np.inf]]).T
    assert kind.steps(x, y).tolist() == [np.inf, np.inf, np.inf, 0]
