"""The exact first nonzero Taylor coefficient at t = 0 of a formula that is analytic there."""

from flint import arb, arb_series

from exactsig.formulas import ZERO, Formula, build, constant, multiply, outer_slope, taylor
from exactsig.numbers import Value, ball_sign, precision

MAX_ORDER = 48


class LeadingTerms:
    """Balls settle most coefficients. Those that may be zero are computed as exact numbers."""

    def __init__(self) -> None:
        self.known: dict[tuple[Formula, int], Value] = {}

    def declare_zero(self, formula: Formula) -> None:
        self.known[formula, 0] = Value(0)

    def order_and_sign(self, formula: Formula) -> tuple[int, int | None]:
        """How many coefficients are proved zero, and the sign of the next, if that is proved nonzero."""
        for first, terms in ((0, 4), (4, MAX_ORDER)):
            with precision(192):
                balls = taylor(formula, {"t": arb_series([arb(0), 1])}, terms)
            for order in range(first, terms):
                sign = ball_sign(balls[order])
                if sign is None and (sign := self.coefficient(formula, order).sign()) is None:
                    return order, None
                if sign:
                    return order, sign
        return MAX_ORDER, None

    def coefficient(self, node: Formula, k: int) -> Value:
        if (node, k) not in self.known:
            self.known[node, k] = self._compute(node, k)
        return self.known[node, k]

    def _compute(self, node: Formula, k: int) -> Value:
        match node.op:
            case "constant":
                return node.payload if k == 0 else Value(0)
            case "variable":
                return Value(int(k == 1))
            case "add":
                return Value.sum(self.coefficient(term, k) for term in node.args)
            case "deflate":
                return self.coefficient(node.args[0], k + node.payload)
            case "mul":
                first, rest = node.args[0], multiply(node.args[1:])
                return Value.sum(
                    self.coefficient(first, j) * self.coefficient(rest, k - j) for j in range(k + 1)
                )
            case "pow" if node.args[1] is ZERO:
                return Value(int(k == 0))
        if k == 0:
            value: Value = build(node.op, [constant(self.coefficient(arg, 0)) for arg in node.args]).payload
            # Finding out now that sin(pi) is 0 keeps it out of all the later coefficients.
            value.sign()
            return value
        # The chain rule, F(g)' = F'(g) g', read coefficient by coefficient.
        inner, slope = node.args[0], outer_slope(node)
        terms = (self.coefficient(inner, j) * self.coefficient(slope, k - j) * j for j in range(1, k + 1))
        return Value.sum(terms) / k
