"""A `risk` problem that holds a symbol."""

from typing import Any

from exactsig.errors import Unsupported
from exactsig.reference.problem import Problem
from exactsig.relu.symbolic import symbolic_risk


def solve_symbolic(problem: Problem) -> dict[str, Any]:
    if problem.raw("compute", "risk") not in ("risk", ["risk"]):
        raise Unsupported("with a symbol, only the risk can be computed")
    found = symbolic_risk(
        problem.raw("network"),
        problem.raw("target", None),
        problem.raw("domain"),
        problem.raw("density", 1),
        problem.raw("loss", "squared"),
        symbol=problem.raw("symbol"),
        over=problem.raw("range", ("-oo", "oo")),
    )
    return {"risk": [{"range": piece.range, "formula": str(piece.formula)} for piece in found.pieces]}
