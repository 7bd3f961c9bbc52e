"""`Value`: a real number with a grade, refinable to any number of digits."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from flint import arb, fmpq, fmpz

from exactsig.errors import InputError, Undecided
from exactsig.numbers.context import precision
from exactsig.numbers.conversions import Convertible
from exactsig.numbers.node import FUNCTIONS, Grade, Node, Source, operands_first
from exactsig.numbers.rationals import exact_sum, is_number, rational_power, rational_root, to_rational
from exactsig.numbers.refinement import COMPUTED_REACH, settle, sign_of

Key = TypeVar("Key")
Result = TypeVar("Result")
# Looking up an enum member costs as much as the rest of making a Value.
_EXACT = Grade.EXACT


def _operator(method: Callable[["Value", "Value"], Result]) -> Callable[["Value", object], Result]:
    """Lets a binary method take any number, and leaves other types to their own reflected method."""

    def apply(self: "Value", other: object) -> Any:
        if not isinstance(other, Value):
            if not is_number(other):
                return NotImplemented
            other = Value(other)
        return method(self, other)

    return apply


class Value(Convertible):
    """A real number that is exact, certified or estimated.

    Arithmetic is lazy, and inherits the weakest grade of its operands.

    >>> root = Value(2) ** Value("1/2")
    >>> root.digits(20), root * root == 2, root.compare("1.5")
    ('1.4142135623730950488', True, -1)
    """

    __slots__ = ()

    def __init__(self, source: object) -> None:
        self.op, self.args, self.grade, self.bits = "rational", (), _EXACT, 0
        if type(source) is fmpq:
            self.rational = source
        elif isinstance(source, Node):
            self.op, self.args, self.grade, self.rational = (
                source.op,
                source.args,
                source.grade,
                source.rational,
            )
        else:
            self.rational = to_rational(source)

    @staticmethod
    def computed(
        enclose: Callable[[], arb], grade: Grade = Grade.CERTIFIED, reach: int | None = None
    ) -> "Value":
        """The number that `enclose()` encloses at every working precision. See `vector`."""
        return Value.vector(lambda keys: [enclose()] * len(keys), [None], grade, reach)[0]

    @staticmethod
    def vector(
        enclose: Callable[[list[Key]], Sequence[arb]],
        keys: Iterable[Key],
        grade: Grade = Grade.CERTIFIED,
        reach: int | None = None,
    ) -> list["Value"]:
        """One number for each key, where `enclose` gives the balls for any list of the keys.

        The grade is at best certified. `reach` is the number of extra bits spent on a value that seems to be
        zero or a tie; lower it where precision is dear.
        """
        grade = Grade.weakest([grade, Grade.CERTIFIED])
        if reach is None:
            reach = COMPUTED_REACH if grade is Grade.CERTIFIED else COMPUTED_REACH // 16
        source = Source(enclose, reach)
        return [make_node("source", (source, key), grade) for key in keys]

    @staticmethod
    def between(lower: object, upper: object) -> "Value":
        """A certified number of which only these bounds are known."""
        ends = Value(lower), Value(upper)
        return Value.computed(lambda: ends[0].ball().union(ends[1].ball()), _weakest(ends), reach=0)

    @staticmethod
    def sum(terms: Iterable[object]) -> "Value":
        values = [term if isinstance(term, Value) else Value(term) for term in terms]
        rational = exact_sum(value.rational for value in values if value.rational is not None)
        operands = [value for value in values if value.rational is None]
        if rational != 0 or not operands:
            operands.insert(0, Value(rational))
        return operands[0] if len(operands) == 1 else _combine("add", *operands)

    @_operator
    def __add__(self, other: "Value") -> "Value":
        if self.rational is not None and other.rational is not None:
            return Value(self.rational + other.rational)
        return Value.sum((self, other))

    @_operator
    def __mul__(self, other: "Value") -> "Value":
        if self.rational is not None and other.rational is not None:
            return Value(self.rational * other.rational)
        for factor, rest in ((self, other), (other, self)):
            if factor.rational == 1:
                return rest
            if factor.rational == 0 and rest.grade is Grade.EXACT:
                return factor
        return _combine("mul", self, other)

    @_operator
    def __sub__(self, other: "Value") -> "Value":
        return Value(0) if self is other and self.grade is Grade.EXACT else Value.sum((self, -other))

    @_operator
    def __truediv__(self, other: "Value") -> "Value":
        if other._sign_for("a divisor") == 0:
            raise InputError("division by zero")
        if other.rational is not None:
            return self * Value(1 / other.rational)
        return self if self.rational == 0 and other.grade is Grade.EXACT else _combine("div", self, other)

    @_operator
    def __pow__(self, other: "Value") -> "Value":
        exponent = other.rational
        if exponent == 1:
            return self
        if self.rational is not None and exponent is not None and exponent.q == 1:
            return Value(rational_power(self.rational, exponent.p))
        is_natural = exponent is not None and exponent.q == 1 and exponent >= 0
        sign = self._exact_sign() if is_natural else self._sign_for("the base of a power")
        if sign == 0 and (exponent_sign := other._sign_for("the exponent of zero")) is not None:
            return Value(rational_power(fmpq(0), exponent_sign))
        if sign == -1 and other.grade is Grade.EXACT and other != other.floor():
            raise InputError("a negative number to a fractional power is not real")
        if self.rational is not None and exponent is not None:
            root = rational_root(self.rational, exponent.q)
            if root is not None:
                return Value(rational_power(root, exponent.p))
        return _combine("pow", self, other)

    __radd__ = __add__
    __rmul__ = __mul__
    __rsub__ = _operator(lambda self, other: other - self)
    __rtruediv__ = _operator(lambda self, other: other / self)
    __rpow__ = _operator(lambda self, other: other**self)

    def __neg__(self) -> "Value":
        return _combine("mul", Value(-1), self) if self.rational is None else Value(-self.rational)

    def __pos__(self) -> "Value":
        return self

    def __abs__(self) -> "Value":
        sign = self._exact_sign()
        if sign is None:
            return _combine("abs", self)
        return -self if sign < 0 else self

    def apply(self, name: str) -> "Value":
        """`sqrt`, or one of the analytic functions of the formula language, at this number."""
        if name == "sqrt":
            return self ** fmpq(1, 2)
        if name not in FUNCTIONS:
            raise InputError(f"unknown function {name!r}")
        if name == "log" and self._sign_for("the argument of log") in (-1, 0):
            raise InputError("the logarithm of a number that is not positive is not real")
        point, image = FUNCTIONS[name]
        if self.rational == point:
            return Value(image)
        if name == "tan" and self.apply("cos")._sign_for("the cosine in tan") == 0:
            raise InputError("tan has a pole there")
        return _combine(name, self)

    def _exact_sign(self) -> int | None:
        # Closed forms are checked at once, since that is cheap; computed numbers stay lazy.
        return sign_of(self) if self.grade is Grade.EXACT else None

    def _sign_for(self, role: str) -> int | None:
        """The sign on which an operation's domain depends. An exact result is always known to be defined."""
        sign = self._exact_sign()
        if sign is None and self.grade is Grade.EXACT:
            raise Undecided(f"can't tell {role} from zero")
        return sign

    def sign(self) -> int | None:
        """-1, 0 or 1, or None if the number can't be told from zero."""
        return sign_of(self)

    def compare(self, other: object) -> int | None:
        """The sign of self - other, or None if the two can't be told apart."""
        that = other if isinstance(other, Value) else Value(other)
        if self.rational is not None and that.rational is not None:
            difference = (self.rational - that.rational).p
            return (difference > 0) - (difference < 0)
        if self is that or _same_leaf(self, that):
            return 0
        return sign_of(self - that)

    def _order(self, other: "Value") -> int:
        order = self.compare(other)
        if order is None:
            raise Undecided(
                f"can't tell {self.digits(15)} from {other.digits(15)}; compare() returns None for this"
            )
        return order

    __eq__ = _operator(lambda self, other: self._order(other) == 0)
    __lt__ = _operator(lambda self, other: self._order(other) < 0)
    __le__ = _operator(lambda self, other: self._order(other) <= 0)
    __gt__ = _operator(lambda self, other: self._order(other) > 0)
    __ge__ = _operator(lambda self, other: self._order(other) >= 0)

    def __bool__(self) -> bool:
        return self._order(Value(0)) != 0

    def __hash__(self) -> int:
        if self.op != "rational":
            raise TypeError("only a rational Value can be hashed")
        return hash(self.rational)

    def floor(self) -> int:
        def unique_floor(ball: arb) -> fmpz | None:
            with precision(self.bits):
                return ball.floor().unique_fmpz() if ball.rad() < 1 else None

        found = settle(self, 54, unique_floor)
        if self.rational is not None:
            return int(self.rational.floor())
        if found is None:
            raise Undecided(f"can't tell {self} from an integer")
        return int(found)

    __floor__ = floor

    def __ceil__(self) -> int:
        return -(-self).floor()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.rational is not None:
            return Value, (self.rational,)
        # A flat list of steps, since pickle recurses and a graph may be deep.
        nodes = operands_first([self])
        place = {id(node): index for index, node in enumerate(nodes)}
        steps = [
            (
                node.op,
                tuple(place[id(operand)] for operand in node.operands) or node.args,
                node.grade,
                node.bits and (node.bits, node.enclosure),
            )
            if node.rational is None
            else node.rational
            for node in nodes
        ]
        return _from_steps, (steps,)


def make_node(op: str, args: tuple[Any, ...], grade: Grade) -> Value:
    node = object.__new__(Value)
    node.op, node.args, node.grade, node.rational, node.bits = op, args, grade, None, 0
    return node


def _weakest(values: Iterable[Value]) -> Grade:
    return Grade.weakest(value.grade for value in values)


def _combine(op: str, *operands: Value) -> Value:
    return make_node(op, operands, _weakest(operands))


def _same_leaf(first: Value, second: Value) -> bool:
    return first.op == second.op and first.op in ("root", "source", "pi") and first.args == second.args


def _from_steps(steps: list[Any]) -> Value:
    values: list[Value] = []
    for step in steps:
        if isinstance(step, fmpq):
            values.append(Value(step))
            continue
        op, args, grade, state = step
        value = make_node(op, args if op in ("root", "source") else tuple(values[k] for k in args), grade)
        if state:
            value.bits, value.enclosure = state
        values.append(value)
    return values[-1]


PI = make_node("pi", (), Grade.EXACT)
