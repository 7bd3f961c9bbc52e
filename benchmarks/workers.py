"""The command on two workers beside one, by the wall clock. This needs two idle cores."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Case, Peer

PROBLEM = """
kind = "kernel"
kernel = "fejer"
compute = ["sigma"]
points = {linspace = [2, 400, 400_000], dtype = "float64"}
"""


def cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "problem.toml").write_text(PROBLEM)

        def table(workers: int) -> bytes:
            words = ["eval", "problem.toml", "--digits", "100", "-o", "table.json", "--workers", str(workers)]
            subprocess.run([sys.executable, "-m", "exactsig", *words], cwd=folder, check=True)
            return (Path(folder) / "table.json").read_bytes()

        yield Case(
            work="A table of 400,000 values of Fejér's sigmoid to 100 digits, on two workers (wall clock)",
            ours=lambda: table(2),
            peers=[Peer("one process", lambda: table(1), target=1.7)],
            agree=lambda ours, theirs: ours == theirs,
            wall_clock=True,
        )
