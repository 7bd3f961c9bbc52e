"""The risk as a function of a symbol, and the limits (87) and (96) of [DJK]."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from flint import fmpq

from exactsig.errors import InputError, LimitError, Unsupported
from exactsig.formulas import (
    Formula,
    FormulaLike,
    NumberLike,
    add,
    evaluate,
    maximum,
    nodes,
    substitute,
    variable,
)
from exactsig.geometry import coordinates
from exactsig.numbers import Value
from exactsig.relu import losses
from exactsig.relu.columns import listed, named_scalar
from exactsig.relu.losses import LossLike
from exactsig.relu.responses import GeneralizedResponse
from exactsig.relu.responses.generalized import length
from exactsig.relu.symbolic.cells import Summands
from exactsig.relu.symbolic.integration import integrals
from exactsig.relu.symbolic.ratios import univariate
from exactsig.relu.symbolic.reading import Part, affine, read_domain, read_response
from exactsig.relu.symbolic.results import SymbolicRisk, as_formula, assembled, collected, totals
from exactsig.relu.symbolic.spans import Record, Span

# In the response and the target together, by dimension.
MAX_KINKS = {1: 400, 2: 60}
MAX_MOVING_KINKS = {1: 60, 2: 20}

_RESERVED = re.compile(r"x\d*|y|f|pi|E|oo|True|False")


@dataclass(frozen=True)
class _Problem:
    symbol: str
    dimension: int
    parts: list[Part]
    loss: Formula

    @classmethod
    def read(
        cls, response: Any, target: Any, domain: Any, density: Any, loss: Any, symbol: Any
    ) -> "_Problem":
        symbol = getattr(symbol, "name", symbol)
        if not isinstance(symbol, str) or not symbol.isidentifier() or _RESERVED.fullmatch(symbol):
            raise InputError(f"symbol: expected an unused name, such as l or kappa, not {symbol!r:.40}")
        if domain is None:
            raise InputError("the domain is missing")
        try:
            dimension, parts = read_domain(domain, density, symbol)
        except InputError as error:
            raise type(error)(f"domain: {error}") from None
        y = read_response(response, dimension, symbol, "network")
        chosen = losses.loss(loss, dimension).formula
        if target is None and "f" in chosen.variables:
            raise InputError("the target is missing")
        f = read_response(0 if target is None else target, dimension, symbol, "target")
        _check_size([y, f], dimension, symbol)
        return cls(symbol, dimension, parts, substitute(chosen, {"y": y, "f": f}))

    def shares(self, whole: Span, fixed: fmpq | None = None) -> Iterator[tuple[Span, Summands]]:
        change = partial(substitute, values={} if fixed is None else {self.symbol: fixed})
        for part in self.parts:
            place = dict(zip(coordinates(self.dimension), part.atom or (), strict=False))
            integrand = change(substitute(self.loss * part.density, place))
            for span, cells in whole.each(partial(part.cells, self.dimension, change)):
                for cell in cells:
                    yield from integrals(integrand, cell, span)

    def at(self, point: fmpq) -> Value | None:
        whole = Span(None, None, Record())
        summands = [summand for _, share in self.shares(whole, point) for summand in share]
        return None if whole.record.undefined else evaluate(as_formula(collected(summands), self.symbol), {})


def symbolic_risk(
    response: Any,
    target: Any = 0,
    domain: Any = None,
    density: FormulaLike = 1,
    loss: LossLike = "squared",
    *,
    symbol: Any,
    over: Sequence[NumberLike] = ("-oo", "oo"),
) -> SymbolicRisk:
    """`risk` for every value of a symbol in the closed range `over`, as exact formulas on ranges.

    A response or target is a `Response`, a formula, or a mapping of the arguments of `Network` or of
    `GeneralizedResponse`. The symbol may stand in any of their numbers, in the domain and in the density.

    >>> symbolic_risk({"weights": [1], "biases": ["-a"], "outputs": [1]}, domain=(0, 1), symbol="a")
    a**2 - a + 1/3 for a <= 0
    -a**3/3 + a**2 - a + 1/3 for 0 <= a <= 1
    0 for 1 <= a
    """
    problem, whole = _Problem.read(response, target, domain, density, loss, symbol), _range(over)
    return assembled(problem.symbol, whole, totals(whole, list(problem.shares(whole))), problem.at)


def kappa_formula(
    response: GeneralizedResponse, term: int | None = None, unit_normals: bool = True
) -> Formula:
    """`response.kappa_family` as a formula in the inputs and `kappa`, for `symbolic_risk`."""
    kept, neurons = GeneralizedResponse.of(response).kappa_parts(variable("kappa"), term, unit_normals)
    return add([kept.to_formula(), *(maximum(affine(activation), 0) * gain for activation, gain in neurons)])


def jump_limit(
    response: GeneralizedResponse,
    target: Any = 0,
    domain: Any = None,
    density: FormulaLike = 1,
    loss: LossLike = "squared",
    *,
    term: int | None = None,
) -> Value:
    """(87) and (96): the limit of kappa times the change in risk when `kappa_family` mends one jump.

    `term` is the jump's index in the canonical form, by default the last.

    >>> jump_limit(GeneralizedResponse([0, 0], [([1, 0], [0, 3])]), target="x**3", domain=(-1, 2))
    <exact -3>
    """
    response = GeneralizedResponse.of(response)
    if response.is_simple:
        raise InputError("the response has no jump")
    term = max(k for k, count in enumerate(response.multiplicities) if count == 2) if term is None else term
    mended = _Problem.read(kappa_formula(response, term, False), target, domain, density, loss, "kappa")
    plain = _Problem.read(response, target, domain, density, loss, "kappa")
    whole = Span(fmpq(1), None, Record())
    shares = [
        *mended.shares(whole),
        *((span, [(r, -q) for r, q in own]) for span, own in plain.shares(whole)),
    ]
    if reasons := [reason for span, reason in whole.record.undefined if span.high is None]:
        raise InputError(reasons[0])
    change = collected([summand for span, own in shares if span.high is None for summand in own])
    terms = []
    for radical, ratio in change.items():
        top, bottom = univariate(ratio.top), univariate(ratio.bottom)
        if radical.variables or top.degree() >= bottom.degree():
            raise Unsupported("the change in risk is no rational function of kappa that tends to 0")
        terms.append(evaluate(radical, {}) * top[bottom.degree() - 1])
    # With a unit normal, kappa is that many times larger.
    return Value.sum(terms) * length(response.canonical().terms[term].boundary)


def _check_size(functions: list[Formula], dimension: int, symbol: str) -> None:
    switches = [node.args[0] for function in functions for node in nodes(function) if node.op == "select"]
    moving = sum(symbol in switch.variables for switch in switches)
    if len(switches) > MAX_KINKS[dimension] or moving > MAX_MOVING_KINKS[dimension]:
        raise LimitError(
            f"with a symbol, this dimension allows {MAX_KINKS[dimension]} kinks, of which "
            f"{MAX_MOVING_KINKS[dimension]} may move with it; here there are {len(switches)} and {moving}"
        )


def _range(over: Sequence[NumberLike]) -> Span:
    ends = zip(listed(over, "range", 2, "end"), (r"-(oo|inf(inity)?)", r"\+?(oo|inf(inity)?)"), strict=True)
    low, high = (
        None if re.fullmatch(word, str(end).lower()) else named_scalar(end, "range") for end, word in ends
    )
    if low is not None and high is not None and low >= high:
        raise InputError("range: the first end must be below the second")
    return Span(low, high, Record())
