import json
import runpy
from pathlib import Path

import pytest

import exactsig
from exactsig.cli import main

EXAMPLES = Path(__file__).parents[1] / "examples"


def named(pattern):
    return pytest.mark.parametrize("path", sorted(EXAMPLES.glob(pattern)), ids=lambda path: path.name)


@named("*.toml")
def test_a_problem_file_gives_a_table_that_verifies(path, tmp_path):
    table = tmp_path / "table.json"
    assert main(["eval", str(path), "--digits", "15", "-o", str(table)]) == 0
    assert json.loads(table.read_text(encoding="utf-8"))["results"]
    assert exactsig.verify(table) == []


@named("*.py")
def test_a_script_runs(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    if "@claim" in path.read_text(encoding="utf-8"):
        assert main(["prove", str(path)]) == 0
    else:
        runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out


def test_every_public_name_is_there_and_documented():
    docs = "".join(page.read_text(encoding="utf-8") for page in (EXAMPLES.parent / "docs").glob("*.md"))
    assert [
        name for name in exactsig.__all__ if not (callable(getattr(exactsig, name)) and name in docs)
    ] == []
