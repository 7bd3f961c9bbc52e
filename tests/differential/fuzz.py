"""Coverage-guided fuzzing of the readers: every input must give a result or an `ExactsigError`.

The first byte of an input chooses the reader. Arguments go to libFuzzer.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
FORMULAS = [
    "Piecewise((x**2, 0 < x <= 1 & ~(x == 1/2)), (abs(sin(pi*x))^1.5, x > 2 or False), (0x1.8p-1, True))",
    "max(floor(x), relu(x), -1e-5)/Heaviside(x, 1) + log(x, 2)*sign(E) - Rational(1, 3)",
    "sqrt(2)**2 - exp(log(3))/tan(pi/4) + erf(1)*sinc(0) + atan(cosh(1_0))**-2 + ceiling(tanh(9**9))",
    "min(sech(.5), cot(1)) >= 9**9",
]


def readers():
    """Each reader, with the suffix of the file that it reads, or None if it reads text."""
    from exactsig.formulas import formula, number, relation
    from exactsig.reference.arrays import read_arrays
    from exactsig.reference.problem import Problem
    from exactsig.reference.tables.reading import read_table

    return [
        (None, lambda text: str(formula(text))),
        (None, lambda text: number(text).to_json(5)),
        (None, relation),
        *((suffix, Problem) for suffix in (".toml", ".json")),
        *((suffix, read_table) for suffix in (".json", ".csv", ".npz")),
        (".csv", lambda path: read_arrays(path, ["points", "values"])),
    ]


def feed(data, folder):
    from exactsig.errors import ExactsigError

    choices = readers()
    suffix, read = choices[sum(data[:1]) % len(choices)]
    if suffix is not None:
        (path := folder / f"input{suffix}").write_bytes(data[1:])
    with suppress(ExactsigError):
        read(data[1:].decode(errors="replace") if suffix is None else path)


def seeds(folder):
    """Valid inputs, each offered to every reader of its kind."""
    from exactsig import write_table

    problem = {"kind": "kernel", "kernel": "bspline(2)", "points": [0, "1/3"]}
    samples = {
        None: [text.encode() for text in FORMULAS],
        ".toml": [path.read_bytes() for path in sorted(EXAMPLES.glob("*.toml"))],
        ".json": [b'{"kind": "integral", "integrand": "x", "domain": [0, 1.5e0]}'],
        ".csv": [b'\xef\xbb\xbfA title\r\n\r\npoints;values[0];values[1]\r\n0,5;"1";2e-3\r\n'],
        ".npz": [],
    }
    for suffix in (".json", ".csv", ".npz"):
        write_table(problem, folder / f"table{suffix}")
        samples[suffix].append((folder / f"table{suffix}").read_bytes())
    return [bytes([k]) + sample for k, (suffix, _) in enumerate(readers()) for sample in samples[suffix]]


def main():
    import atheris

    with atheris.instrument_imports(include=["exactsig"]):
        readers()
    with tempfile.TemporaryDirectory() as name:
        (corpus := Path(name, "corpus")).mkdir()
        for index, seed in enumerate(seeds(Path(name))):
            (corpus / str(index)).write_bytes(seed)
        atheris.Setup(
            [sys.argv[0], "-timeout=10", *sys.argv[1:], str(corpus)], lambda data: feed(data, Path(name))
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
