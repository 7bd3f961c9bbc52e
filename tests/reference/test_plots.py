import sys
from pathlib import Path

import numpy as np
import pytest

from exactsig.cli import main
from exactsig.errors import InputError, Unsupported
from exactsig.reference import check, evaluate, plots

STORED = Path(__file__).parent / "tables" / "version1"
SERIES = {"kind": "approximation", "operator": "S", "kernel": "bspline(3)", "f": "x**2", "interval": [0, 1]}


def curves(axis):
    return {line.get_label(): line.get_xydata() for panel in axis.figure.axes for line in panel.lines}


@pytest.mark.parametrize("kind", ["integral", "kernel", "approximation", "risk", "minimum"])
def test_the_command_draws_every_kind(tmp_path, kind):
    assert main(["plot", str(STORED / f"{kind}.toml"), "-o", str(tmp_path / "p.png")]) == 0
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_the_drawn_error_fills_its_certified_band():
    problem = SERIES | {"w": 5, "compute": "sup_error"}
    drawn = curves(plots.plot(problem, plots.offscreen_axis()))
    x, f = drawn["f = x**2"].T
    assert f == pytest.approx(x**2)
    supremum = float(evaluate(problem).results["sup_error"])
    assert np.abs(drawn["S f − f"][:, 1]).max() == pytest.approx(supremum, rel=1e-3)


def test_convergence_stays_under_the_bound():
    axis = plots.plot_convergence(SERIES, [16, 4, 8], plots.offscreen_axis())
    errors, bounds = curves(axis)["sup error"], curves(axis)["bound"]
    assert (axis.get_xscale(), axis.get_yscale(), errors[:, 0].tolist()) == ("log", "log", [4, 8, 16])
    assert (errors[:, 1] <= bounds[:, 1]).all()
    assert (np.diff(errors[:, 1]) < 0).all()


def test_cells_in_one_and_two_dimensions():
    hat = {"weights": [1, 1, 1], "biases": [1, 0, -1], "outputs": [1, -2, 1]}
    axis = plots.plot({"kind": "risk", "network": hat, "domain": [-2, 2]}, plots.offscreen_axis())
    x, y = curves(axis)["response"].T
    assert np.array_equal(y, np.maximum(1 - abs(x), 0), equal_nan=True)
    outlines = plots.plot(STORED / "risk.toml", plots.offscreen_axis()).collections[-1]
    assert len(outlines.get_paths()) == 4
    with pytest.raises(Unsupported, match="has 3"):
        plots.plot({"kind": "integral", "integrand": "1", "domain": [[0, 1]] * 3}, plots.offscreen_axis())


def test_ulps():
    outputs = dict(np.load(STORED / "kernel.table.npz"))
    outputs["phi"][:2] = np.nan, np.nextafter(outputs["phi"][1], 1)
    drawn = curves(plots.plot_ulps(check(STORED / "kernel.table.json", outputs), plots.offscreen_axis()))
    assert drawn["phi (float64)"][:2].tolist() == [[-1, 1], [0, 0]]
    assert drawn["phi: NaN or infinite"][:, 0].tolist() == [-2]


def test_a_missing_extra_is_named(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert main(["plot", str(STORED / "kernel.toml"), "-o", str(tmp_path / "p.png")]) == 3
    assert capsys.readouterr().err == 'exactsig: this needs matplotlib: pip install "exactsig[plot]"\n'


def test_points_stand_in_for_an_interval_or_a_domain():
    series = {"kind": "approximation", "operator": "F", "kernel": "bspline(2)", "f": "x", "w": 2}
    ramp = {"kind": "risk", "network": {"weights": [1], "biases": [0], "outputs": [1]}}
    for problem, label in ((series, "f = x"), (ramp, "response")):
        x = curves(plots.plot(problem | {"points": [3, -1, 0]}, plots.offscreen_axis()))[label][:, 0]
        assert (np.nanmin(x), np.nanmax(x)) == (-1, 3)
        with pytest.raises(InputError, match="a picture needs one"):
            plots.plot(problem | {"points": [3]}, plots.offscreen_axis())


def test_only_the_domain_and_the_breaklines_show():
    corner = {"polygon": [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]}
    ramp = {"weights": [[1, 0]], "biases": [-0.5], "outputs": [1]}
    axis = plots.plot({"kind": "risk", "network": ramp, "domain": corner}, plots.offscreen_axis())
    assert len(axis.collections[-1].get_paths()) == 2
    axis = plots.plot({"kind": "integral", "integrand": "x1 + x2", "domain": corner}, plots.offscreen_axis())
    assert axis.collections[0].get_clim() == pytest.approx((0, 3), abs=0.1)
