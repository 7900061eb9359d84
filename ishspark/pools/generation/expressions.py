"""The formulas and conditions of item models, checked here and evaluated by simpleeval."""

import ast
import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from simpleeval import DEFAULT_OPERATORS, EvalWithCompoundTypes, InvalidExpression

from ishspark.errors import InputError
from ishspark.pools.generation.numbers import Number, round_half_up, show_terms, simplest

Value = Number | str | bool

LONGEST_EXPRESSION = 2000
MOST_BITS = 1000


class ExpressionError(ValueError):
    """A fault in an expression. The caller knows its file and line."""


def _exact(number: float | Number) -> Number:
    return simplest(Fraction(repr(number))) if isinstance(number, float) else number


def _arithmetic(function: Callable[..., Any]) -> Callable[..., Number]:
    """For numbers of bounded size only, so that no expression can fill the memory."""

    def checked(*numbers: Any) -> Number:
        for number in numbers:
            if not isinstance(number, int | Fraction):
                raise ValueError(f"{number!r} is not a number")
        result = simplest(_exact(function(*numbers)))
        if max(result.numerator.bit_length(), result.denominator.bit_length()) > MOST_BITS:
            raise ValueError("the result is too large")
        return result

    return checked


def _mostly_whole(function: Callable[[Any, Any], Any]) -> Callable[..., Number]:
    """The same, with a short way for two whole numbers, which nearly all operands are."""
    checked, largest = _arithmetic(function), 2**MOST_BITS

    def quick(a: Any, b: Any) -> Number:
        if type(a) is type(b) is int and -largest < (result := function(a, b)) < largest:
            return result
        return checked(a, b)

    return quick


def _power(base: Number, exponent: Number) -> float | Number:
    if not -MOST_BITS <= exponent <= MOST_BITS:
        raise ValueError("the result is too large")
    return Fraction(base) ** exponent if isinstance(exponent, int) else math.pow(base, exponent)


def _log(number: Number, base: float | Number = 10) -> float:
    if number <= 0 or base <= 0 or base == 1:
        raise ValueError("a logarithm needs a number above 0, and a base above 0 other than 1")
    return float(f"{math.log(number, base):.15g}")  # so that log(1000) is 3


def _terms(*given: Value) -> str:
    """Each number is the coefficient of the text after it, or else a constant."""
    terms: list[tuple[Number, str]] = []
    for value, before in zip(given, ("", *given), strict=False):
        if not isinstance(value, str):
            terms.append((value, ""))
        elif isinstance(before, str):
            raise ValueError('give each text its number, as in terms(A, "x^2", B, "x", C)')
        else:
            terms[-1] = (before, value)
    return show_terms(terms)


def _capital(text: Value) -> str:
    return str(text)[:1].upper() + str(text)[1:]


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "abs": _arithmetic(abs),
    "min": _arithmetic(min),
    "max": _arithmetic(max),
    "round": _arithmetic(round_half_up),
    "floor": _arithmetic(math.floor),
    "ceil": _arithmetic(math.ceil),
    "sqrt": _arithmetic(math.sqrt),
    "exp": _arithmetic(math.exp),
    "ln": _arithmetic(lambda number: _log(number, math.e)),
    "log": _arithmetic(_log),
    "log10": _arithmetic(_log),
    "log2": _arithmetic(lambda number: _log(number, 2)),
    "gcd": _arithmetic(math.gcd),
    "lcm": _arithmetic(math.lcm),
    "terms": _terms,
    "capital": _capital,
    "lower": lambda text: str(text).lower(),
}
_TESTS = (ast.Not, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: _mostly_whole(operator.add),
    ast.Sub: _mostly_whole(operator.sub),
    ast.Mult: _mostly_whole(operator.mul),
    ast.Div: _arithmetic(Fraction),
    ast.FloorDiv: _mostly_whole(operator.floordiv),
    ast.Mod: _mostly_whole(operator.mod),
    ast.Pow: _arithmetic(_power),
    ast.USub: _arithmetic(operator.neg),
    ast.UAdd: _arithmetic(operator.pos),
    **{test: DEFAULT_OPERATORS[test] for test in _TESTS},
}
_SYNTAX = (
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.And, ast.Or),
    *(ast.List, ast.Tuple, ast.Load, *_OPERATORS),
)


class _Checker(ast.NodeTransformer):
    """Refuses all but our small language, and makes `PERSON.his` one name, not an attribute."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def visit_Name(self, node: ast.Name) -> ast.AST:
        self.names.append(node.id)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if not isinstance(node.value, ast.Name):
            raise ExpressionError("a dot may only name a form of an element, as in PERSON.his")
        return self.visit_Name(ast.Name(f"{node.value.id}.{node.attr}", ast.Load()))

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if not isinstance(node.value, int | float | str) or node.value == math.inf:
            raise ExpressionError(f"{node.value!r} is neither a number nor a text")
        if isinstance(node.value, float):
            node.value = _exact(node.value)  # type: ignore[assignment]
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not isinstance(node.func, ast.Name) or node.func.id not in FUNCTIONS or node.keywords:
            raise ExpressionError(f"the only functions are {', '.join(FUNCTIONS)}")
        node.args = [self.visit(argument) for argument in node.args]
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.BitXor):
            raise ExpressionError("write a power as X ** 2")
        if not isinstance(node, _SYNTAX):
            raise ExpressionError("only arithmetic, comparisons, in, and, or, not and if are known")
        return super().generic_visit(node)


def _with_plain_spaces(source: str) -> str:
    """Outside quotes, a no-break space is a space."""
    return re.sub(r"(\"[^\"]*\"|'[^']*')|\xa0", lambda found: found[1] or " ", source)


@dataclass(frozen=True)
class Expression:
    source: str
    line: int
    tree: ast.AST
    names: tuple[str, ...]

    @classmethod
    def parse(cls, source: str, line: int) -> "Expression":
        source = source.replace("\n", " ").strip()
        if len(source) > LONGEST_EXPRESSION:
            raise ExpressionError(f"an expression may have {LONGEST_EXPRESSION:,} characters")
        checker = _Checker()
        try:
            tree = checker.visit(ast.parse(_with_plain_spaces(source), mode="eval").body)
        except (SyntaxError, RecursionError):
            raise ExpressionError(
                f"cannot read {source!r}: compare with ==, put text in straight quotes, "
                "and write and, or, not in lower case"
            ) from None
        except ExpressionError as error:
            raise ExpressionError(f"in {source!r}: {error}") from None
        return cls(source, line, tree, tuple(dict.fromkeys(checker.names)))

    @property
    def is_name(self) -> bool:
        return isinstance(self.tree, ast.Name)

    @property
    def is_condition(self) -> bool:
        """False for what can only be a number, a text or a list."""
        return not isinstance(self.tree, ast.BinOp | ast.List | ast.Tuple | ast.Constant)

    def compared_texts(self) -> list[tuple[str, str]]:
        """Each name that is tested for being a quoted text, with that text."""
        found = []
        for node in ast.walk(self.tree):
            if not isinstance(node, ast.Compare) or len(node.ops) > 1:
                continue
            name, other = node.left, node.comparators[0]
            if isinstance(node.ops[0], ast.Eq | ast.NotEq) and isinstance(other, ast.Name):
                name, other = other, name
            if isinstance(name, ast.Name):
                found += [
                    (name.id, text.value)
                    for text in getattr(other, "elts", [other])
                    if isinstance(text, ast.Constant) and isinstance(text.value, str)
                ]
        return found


class Evaluator:
    def __init__(self) -> None:
        self._library = EvalWithCompoundTypes(operators=_OPERATORS, functions=dict(FUNCTIONS))

    def evaluate(self, expression: Expression, look_up: Callable[[str], Value]) -> Value:
        """Names are looked up when reached, so `B != 0 and RATIO > 1` never divides by zero."""
        outer, self._library.names = self._library.names, _Names(look_up)
        try:
            value = self._library.eval(expression.source, expression.tree)
        except ZeroDivisionError:
            raise ExpressionError("division by zero; add a constraint that rules it out") from None
        except TypeError:
            raise ExpressionError("it compares text with a number, or misuses a function") from None
        except InputError:
            raise  # from a name's own expression, and it names that line
        except (ValueError, OverflowError, InvalidExpression) as error:
            raise ExpressionError(str(error)) from None
        finally:
            self._library.names = outer
        if not isinstance(value, int | Fraction | str):
            raise ExpressionError("it gives a list, where one value is needed")
        return value


@dataclass(slots=True)
class _Names:
    look_up: Callable[[str], Value]

    def __getitem__(self, name: str) -> Value:
        return self.look_up(name)
