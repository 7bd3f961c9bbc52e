"""Text to `Formula`, by recursive descent. Nothing is ever run as code."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from exactsig.errors import InputError, LimitError
from exactsig.formulas import language
from exactsig.formulas.language import COMPARISONS, Branch, Condition, Term
from exactsig.formulas.tree import Formula, add, constant, multiply

MAX_LENGTH = 1_000_000
MAX_TOKENS = 100_000
MAX_NESTING = 100

_TOKEN = re.compile(
    r"""\s*(
      0[xX](?:[\da-fA-F]+\.?[\da-fA-F]*|\.[\da-fA-F]+)(?:[pP][+-]?\d+)?
    | (?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?
    | [^\W\d]\w* | \*\* | [<>=!]= | \S )""",
    re.VERBOSE,
)
# Operators that bind alike, loosest first. Unlike in Python, `&` and `|` bind more loosely than comparisons.
_LEVELS = [("|", "or"), ("&", "and"), tuple(COMPARISONS), ("+", "-"), ("*", "/")]
_LEVEL_OF = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_COMPARISON_LEVEL = 2

Kind = TypeVar("Kind", Formula, Condition)


def parse(text: str, variables: Sequence[str]) -> Term:
    if len(text) > MAX_LENGTH:
        raise LimitError(f"a formula is limited to {MAX_LENGTH:,} characters")
    # A minus sign pasted from a typeset page is a minus sign.
    tokens = _TOKEN.findall(text.rstrip().replace("\N{MINUS SIGN}", "-"))
    if len(tokens) > MAX_TOKENS:
        raise LimitError(f"a formula is limited to {MAX_TOKENS:,} numbers, names and operators")
    return _Parser(tokens, variables).whole()


def expect(term: Term, kind: type[Kind], place: str) -> Kind:
    if not isinstance(term, kind):
        raise language.mismatch(term, kind, place)
    return term


class _Parser:
    def __init__(self, tokens: list[str], variables: Sequence[str]) -> None:
        # The empty string marks the end.
        self.tokens, self.position, self.depth = [*tokens, ""], 0, 0
        self.variables = variables

    @property
    def upcoming(self) -> str:
        return self.tokens[self.position]

    def take(self) -> str:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, *tokens: str) -> bool:
        found = self.upcoming in tokens
        self.position += found
        return found

    def unexpected(self) -> InputError:
        token, before = self.upcoming, "".join(self.tokens[max(self.position - 8, 0) : self.position])[-30:]
        if not token:
            return InputError(
                f"the formula ends too early, after {before!r}" if before else "the formula is empty"
            )
        follows_operand = before[-1:].isalnum() or before.endswith(")")
        hint = "; write * for a product" if follows_operand and (token[0].isalnum() or token == "(") else ""
        return InputError(f"unexpected {token!r:.30}" + (f" after {before!r}" if before else "") + hint)

    def whole(self) -> Term:
        term = self.expression()
        if self.upcoming:
            raise self.unexpected()
        return term

    def expression(self, loosest: int = 0) -> Term:
        """Each run of operators of one level is read in a loop, so a long sum costs no depth."""
        term = self.unary()
        while (level := _LEVEL_OF.get(self.upcoming, -1)) >= loosest:
            operators, operands = [], [term]
            while self.upcoming in _LEVELS[level]:
                operators.append(self.take())
                operands.append(self.expression(level + 1))
            term = _join(level, operators, operands)
        return term

    def unary(self) -> Term:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise LimitError(f"a formula is limited to {MAX_NESTING} levels of nesting")
        term: Term
        if self.accept("~", "not"):
            term = language.negation(expect(self.expression(_COMPARISON_LEVEL), Condition, "negation"))
        elif self.upcoming in ("-", "+"):
            sign, term = self.take(), expect(self.unary(), Formula, "a sign")
            term = -term if sign == "-" else term
        else:
            term = self.atom()
            if self.accept("**", "^"):
                term = expect(term, Formula, "a power") ** expect(self.unary(), Formula, "a power")
        self.depth -= 1
        return term

    def atom(self) -> Term:
        token = self.upcoming
        if self.accept("("):
            match self.arguments():
                case [inner]:
                    return inner
                case [Formula() as result, Condition() as condition]:
                    return Branch(result, condition)
            raise InputError("parentheses hold one expression, or a pair (expression, condition)")
        if token.lstrip(".")[:1].isdigit():
            return constant(self.take().replace("_", ""))
        if not token.isidentifier():
            raise self.unexpected()
        self.take()
        if token not in self.variables and self.accept("("):
            return language.apply_function(token, self.arguments())
        return language.look_up(token, self.variables)

    def arguments(self) -> list[Term]:
        found = []
        while not self.accept(")"):
            found.append(self.expression())
            if not self.accept(",") and self.upcoming != ")":
                raise self.unexpected()
        return found


_ARITHMETIC: dict[str, Callable[[Formula], Formula]] = {
    "+": lambda term: term,
    "-": lambda term: -term,
    "*": lambda factor: factor,
    "/": lambda factor: factor**-1,
}


def _join(level: int, operators: list[str], operands: list[Term]) -> Term:
    place = repr(operators[0])
    if level < _COMPARISON_LEVEL:
        conditions = [expect(operand, Condition, place) for operand in operands]
        return (language.all_of if level else language.any_of)(*conditions)
    first, *rest = formulas = [expect(operand, Formula, place) for operand in operands]
    if level == _COMPARISON_LEVEL:
        links = list(map(language.compare, formulas, operators, rest))
        return links[0] if len(links) == 1 else language.all_of(*links)
    parts = [first, *(_ARITHMETIC[operator](part) for operator, part in zip(operators, rest, strict=True))]
    return add(parts) if operators[0] in "+-" else multiply(parts)
