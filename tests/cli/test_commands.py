import csv
import json
import os
import pty
import signal
import subprocess
import sys

import numpy as np
import pytest

from exactsig.cli import main

HAT = 'kind = "kernel"\nkernel = "bspline(2)"\npoints = [0.25, 0.5]\n'
RUN = [sys.executable, "-c", "from exactsig.cli import main; raise SystemExit(main())"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hat.toml").write_text(HAT)

    def run(line):
        return main(line.split()), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("line", "exact"),
    [
        ("integrate -x**2 --over -2 1", "-3"),
        ("integrate --over -1/2 -1e-1 -(x)", "3/25"),
        ("integrate 1/pi --over -pi 0", "1"),
        ("integrate abs(x1-x2) --over 0 1 --over 0 1", "1/3"),
    ],
)
def test_integrate(run, line, exact):
    code, out, _ = run(f"{line} --json")
    assert (code, json.loads(out)["results"]["integral"]["exact"]) == (0, exact)


def test_the_listing(run):
    assert run("eval hat.toml --digits 3")[1] == (
        "phi(0.25) = 0.750  (exact: 3/4)\nphi(0.5) = 0.500  (exact: 1/2)\n"
    )


def test_write_verify_and_check(run, tmp_path):
    code, out, _ = run("eval hat.toml -o t.npz --json --workers 2")
    assert (code, json.loads(out)["results"]["phi"][0]["exact"]) == (0, "3/4")
    assert run("verify t.npz")[0] == 0
    np.save(tmp_path / "right.npy", [0.75, 0.5])
    np.save(tmp_path / "wrong.npy", [0.75, 0.501])
    assert run("check t.npz right.npy")[0] == 0
    code, out, _ = run("check t.npz wrong.npy --json")
    assert (code, json.loads(out)["passed"]) == (1, False)
    assert run("check t.npz wrong.npy --atol 1e-2")[0] == 0


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("", 2, "COMMAND"),
        ("evaluate hat.toml", 2, "invalid choice"),
        ("eval absent.toml", 2, "absent.toml: No such file"),
        ("eval hat.toml --digits 0", 2, "digits: must be at least 1"),
        ("eval hat.toml --digits -3", 2, "digits: must be at least 1"),
        ("eval hat.toml --dtype float8", 2, "dtype"),
        ("eval hat.toml -o t.txt", 2, "must end in"),
        ("eval hat.toml -o absent/t.json", 2, "existing folder"),
        ("eval hat.toml --workers 0", 2, "--workers"),
        ("integrate x --over 1 0", 2, "domain"),
        ("integrate 9**9**9**9 --over 0 1", 2, "limit"),
        ("integrate exp(sin(x)) --over 0 1 --exact", 3, "exact"),
        ("check hat.toml hat.toml", 2, "must end in"),
    ],
)
def test_failures_are_one_line(run, line, code, message):
    outcome, out, error = run(line)
    assert (outcome, out, error.count("\n")) == (code, "", 1)
    assert message in error


def test_eval_does_not_overwrite_its_problem(run, tmp_path):
    text = json.dumps({"kind": "kernel", "kernel": "logistic", "points": [0]})
    (tmp_path / "p.json").write_text(text)
    assert run("eval p.json -o p.json")[0] == 2
    assert (tmp_path / "p.json").read_text() == text


@pytest.mark.parametrize(
    ("words", "absent"),
    [(["--help"], {"sympy", "numpy", "flint"}), (["integrate", "x", "--over", "0", "1"], {"sympy", "numpy"})],
)
def test_start_up_is_lean(words, absent):
    done = subprocess.run([RUN[0], "-X", "importtime", *RUN[1:], *words], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "argparse" in imported
    assert not absent & imported


@pytest.mark.parametrize("workers", ["1", "2"])
def test_progress_shows_and_an_interrupt_leaves_the_old_table(tmp_path, workers):
    (tmp_path / "p.toml").write_text('kind = "kernel"\nkernel = "fejer"\npoints = {linspace = [1, 9, 2e6]}')
    (tmp_path / "t.json").write_text("old")
    screen, terminal = pty.openpty()
    words = ["eval", "p.toml", "-o", "t.json", "--digits", "200", "--workers", workers]
    with subprocess.Popen([*RUN, *words], cwd=tmp_path, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown = os.read(screen, 200)
        process.send_signal(signal.SIGINT)
        # The pipe closes only once the workers have ended too.
        process.communicate(timeout=60)
    os.close(screen)
    assert b"2,000,000 points" in shown
    assert process.returncode == -signal.SIGINT
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p.toml", "t.json"]
    assert (tmp_path / "t.json").read_text() == "old"


def test_the_listing_names_each_point_truly(run, tmp_path):
    (tmp_path / "p.toml").write_text(HAT.replace("0.25, 0.5", '"1/3", 0.1, 100, 1e400, "pi", 0, "3**-99"'))
    names = [line.partition(" = ")[0] for line in run("eval p.toml")[1].splitlines()]
    assert names == [f"phi({x})" for x in ("1/3", 0.1, 100, "1e+400", "pi", 0, "5.8209756524478985e-48...")]


def test_a_backend_need_not_give_the_place_of_a_sup_error(run, tmp_path):
    series = {"operator": "S", "kernel": "bspline(2)", "f": "x**2", "interval": [0, 1], "w": 4}
    (tmp_path / "p.json").write_text(json.dumps({"kind": "approximation", "compute": "sup_error"} | series))
    assert [run(f"eval p.json -o {name}")[0] for name in ("t.json", "t.npz")] == [0, 0]
    assert run("check t.json t.npz --ulps 0")[0] == 0
    assert "is a table, not a problem" in run("eval t.json")[2]


def test_a_csv_table_with_very_many_digits_loads(run):
    assert run("eval hat.toml --digits 200000 -o t.csv")[0] == run("verify t.csv")[0] == 0


def test_no_separator_makes_a_formula_of_a_problem_s_text(run, tmp_path):
    (tmp_path / "p.toml").write_text(
        'kind = "integral"\nintegrand = "-x"\ndomain = [0, 1]\ndensity = "+1\\t+x\\n+x"\n'
    )
    (tmp_path / "q.toml").write_text(
        'kind = "risk"\ndomain = [0, 1]\ntarget = 1\npoints = ";=1+1;"\n'
        "network = {weights = [], biases = [], outputs = []}"
    )
    for name in "pq":
        assert run(f"eval {name}.toml -o t.csv")[0] == run("verify t.csv")[0] == 0
        for delimiter in ";\t":
            rows = csv.reader((tmp_path / "t.csv").read_text().splitlines(), delimiter=delimiter)
            assert [len(row) for row in rows] == [1, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a" + ".a" * 10**5 + " = 1", "too deep"),
        ("b = {" + "'a' . " * 10**5 + "a = 1}", "too deep"),
        ("Kind = 'risk'", "is 'Kind' meant"),
    ],
    ids=["dotted", "inline", "kind"],
)
def test_odd_keys(run, tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text)
    code, _, error = run("eval p.toml")
    assert code == 2
    assert message in error
