"""`decide` and `for_all`: z3 and subdivision take turns, with growing patience, until one of them answers."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from exactsig.errors import InputError
from exactsig.formulas import ONE, Formula, nodes
from exactsig.numbers import FUNCTIONS, Grade, Value, precision
from proofs.decision.boxes import Point
from proofs.decision.question import (
    NULL,
    Fails,
    Finding,
    Holds,
    Question,
    Undefined,
    assumed_signs,
    names_in,
    read_box,
    read_hypotheses,
    read_question,
    require_ranges,
    symbols_in,
)
from proofs.decision.subdivision import Subdivision
from proofs.decision.univariate import by_roots
from proofs.proof import Proof, Verdict, describe, undecided

if TYPE_CHECKING:
    from proofs.decision.solver import Solver

DEFAULT_SECONDS = 20.0
# The shares of the time in each round: for the method that suits the question, and for the other.
_ROUNDS = ((0.02, 0.02), (0.12, 0.06), (0.68, 0.10))
_BITS = 256
# Beyond this z3 overruns its time limit, so subdivision works alone.
_MAX_Z3_DEGREE = 300
_EVALUATION = "SymPy's automatic evaluation, which settled a relation before it could be checked"


def decide(
    statement: Any, /, *, given: Iterable[Any] | Any = (), seconds: float = DEFAULT_SECONDS, **ranges: Any
) -> Proof:
    """Decide an equation or inequality for all values of its variables in closed ranges.

    An end of a range may be "oo" or "-oo". `given` lists hypotheses, which some point must satisfy. The verdict
    is undecided if the statement is undefined somewhere, or if about `seconds` pass without an answer.

    >>> decide("exp(x) >= 1 + x", x=(-5, 5))
    <proved: exp(x) >= 1 + x, for x in [-5, 5]>
    >>> decide("sin(x) < 1", x=(0, 2)).witness
    {'x': pi/2}
    """
    hypotheses = _listed(given)
    require_ranges([statement, *hypotheses], ranges)
    proof = _decide(statement, hypotheses, ranges, seconds)
    scope = " and ".join(f"{name} in [{lower}, {upper}]" for name, (lower, upper) in ranges.items())
    return proof.saying(f"{proof.says}, for {scope}") if scope else proof


def for_all(
    statement: Any, given: Iterable[Any] | Any = (), says: str = "", seconds: float = DEFAULT_SECONDS
) -> Proof:
    """Decide a statement for all real values that satisfy `given` and the signs assumed of SymPy symbols.

    >>> for_all("x/y + y/x >= 2", given=["x > 0", "y > 0"]).verdict
    <Verdict.PROVED: 'proved'>
    """
    hypotheses = _listed(given)
    proof = _decide(
        statement, hypotheses, dict.fromkeys(names_in([statement, *hypotheses]), ("-oo", "oo")), seconds
    )
    return proof.saying(says) if says else proof


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _decide(statement: Any, given: list[Any], ranges: Mapping[str, Any], seconds: float) -> Proof:
    if not isinstance(seconds, int | float) or not 0 < seconds < 1e6:
        raise InputError(f"seconds must be a positive number below a million, not {seconds!r}")
    symbols, box = symbols_in([statement, *given]), read_box(ranges)
    given = [*assumed_signs(symbols), *given]
    hypothesis = read_hypotheses(given, list(box))
    question = read_question(statement, hypothesis, box)
    says = f"{statement}, given {', '.join(map(str, given))}" if given else str(statement)
    grades = [question.margin.grade, *(end.grade for side in box.values() for end in side.ends)]
    if Grade.ESTIMATED in grades:
        return undecided(says, "an estimated value proves nothing")
    if _has_doubtful_constant(question.margin):
        return undecided(says, "a constant in it may be undefined")
    trusts = (_EVALUATION,) if type(statement).__name__ in ("BooleanTrue", "BooleanFalse") else ()
    match _answer(question, seconds):
        case Fails(method, point):
            witness = _witness(point) or {"false": says}
            if unmet := [symbol for symbol in symbols if not _meets_assumptions(symbol, point[symbol.name])]:
                reason = f"it is false at {describe(witness)}, which may break what is assumed of {unmet[0]}"
                return undecided(says, reason)
            return Proof(verdict=Verdict.REFUTED, says=says, method=method, witness=witness, trusts=trusts)
        case Holds(method):
            if hypothesis is not ONE and not isinstance(
                _answer(Question(hypothesis, NULL, box), seconds), Fails
            ):
                return undecided(says, "no point was found that satisfies the hypotheses")
            return Proof(verdict=Verdict.PROVED, says=says, method=method, trusts=trusts)
        case Undefined(point):
            return undecided(says, f"it is undefined at {describe(_witness(point))}")
        case point:
            near = ", ".join(f"{name} = {value.digits(6)}" for name, value in point.items())
            return undecided(
                says, "neither a proof nor a witness was found" + f"; it is open near {near}" * bool(near)
            )


def _answer(question: Question, seconds: float) -> Finding | Point:
    """What was found, or else a point near which the question is open."""
    degree = _degree(question.margin)
    is_algebraic = degree <= _MAX_Z3_DEGREE and not any(
        node.op in FUNCTIONS for node in nodes(question.margin)
    )
    subdivision = Subdivision(question)
    solver: Solver | None = None
    for shares in _ROUNDS:
        for share, use_solver in zip(shares, (is_algebraic, not is_algebraic), strict=True):
            if use_solver and degree <= _MAX_Z3_DEGREE:
                solver = solver or _solver(question)
                with precision(_BITS):
                    finding = solver.attempt(share * seconds)
            else:
                finding = subdivision.attempt(share * seconds)
            if finding is not None:
                return finding
        if degree > _MAX_Z3_DEGREE and shares is _ROUNDS[0]:
            with precision(_BITS):
                if finding := by_roots(question):
                    return finding
    return subdivision.trouble()


def _degree(margin: Formula) -> int:
    """Roughly that of the polynomials that z3 would face."""
    degrees: dict[Formula, int] = {}
    for node in nodes(margin):
        inner = [degrees[arg] for arg in node.args]
        exponent = node.args[1].rational if node.op == "pow" else None
        if exponent is not None:
            degrees[node] = inner[0] * int(max(abs(exponent.p), exponent.q))
        else:
            degrees[node] = sum(inner) if node.op == "mul" else max(inner, default=len(node.variables))
    return degrees[margin]


def _solver(question: Question) -> "Solver":
    # Loading z3 takes longer than most transcendental questions do.
    from proofs.decision.solver import Solver

    return Solver(question)


def _meets_assumptions(symbol: Any, value: Value) -> bool:
    """Signs are among the hypotheses, but a symbol may also be an integer, even, irrational and so on."""
    import sympy

    from proofs.identities import admits

    if value.grade is Grade.EXACT and admits(symbol, value.to_sympy()):
        return True
    signs = {-1: {"negative": True}, 0: {"zero": True}, 1: {"positive": True}, None: {"real": True}}
    return admits(symbol, sympy.Dummy(**signs[value.sign()]))


def _has_doubtful_constant(margin: Formula) -> bool:
    """Such as the root of a number whose sign can't be told."""
    constants = [node.value for node in nodes(margin) if node.value is not None and node.rational is None]
    with precision(_BITS):
        return any(not value.ball().is_finite() and value.sign() is None for value in constants)


def _witness(point: Point) -> dict[str, Any]:
    return {name: _plain(value) for name, value in point.items()}


def _plain(value: Value) -> Any:
    if value.rational is not None:
        return value.to_fraction()
    return value.to_sympy() if value.grade is Grade.EXACT else value
