"""Parsing one line of a dialect with its grammar, and turning what Lark reports into a located error."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from ogive.errors import Place, SpecError, listing
from ogive.files import shipped
from ogive.ir import limits
from ogive.ir.model import FUNCTIONS

_GRAMMARS = {
    "lisrel": (("commands", "formulas"), ["options", "elements", "values", "constraint", "interval"]),
    "prelis": (
        ("commands", "formulas"),
        ["options", "variables", "selection", "settings", "thresholds", "new_variable"],
    ),
    "simplis": ((), ["names", "relationship", "paths", "instruction"]),
    "lavaan": (("formulas",), ["relation", "equality"]),
}


@cache
def _parser(dialect: str) -> Lark:
    shared, starts = _GRAMMARS[dialect]
    text = "\n".join((shipped("grammar") / f"{name}.lark").read_text("utf-8") for name in (*shared, dialect))
    return Lark(text, parser="lalr", start=starts)


def check_length(text: str) -> None:
    if len(text) > limits.SPEC_BYTES:
        cause = f"The script is longer than the limit of {limits.SPEC_BYTES:,} characters."
        raise SpecError(cause, "Put its data in files of their own.")


class Phrase:
    """Stretches of lines that are parsed as one."""

    def __init__(self, *parts: Place) -> None:
        self.parts = parts

    def place(self, token: Token) -> Place:
        part = self.parts[(token.line or 1) - 1]
        return part._replace(column=part.column + (token.column or 1) - 1, length=len(token.rstrip()))

    def parse(self, dialect: str, rule: str, what: str, usage: str, text: str | None = None) -> Any:
        """`text` stands in for the lines, with every character in the same place."""
        try:
            return _parser(dialect).parse(
                "\n".join(part.stretch for part in self.parts) if text is None else text, rule
            )
        except UnexpectedInput as error:
            remedy = f"Write it as: {usage}"
            if isinstance(error, UnexpectedToken) and error.token.type == "$END":
                last = self.parts[-1]
                place = last._replace(column=last.column + len(last.stretch.rstrip()), length=1)
                raise SpecError(f"{what} ends too soon.", remedy, place) from None
            part = self.parts[error.line - 1]
            found = re.findall(r"[\w.]+|.|$", part.stretch[error.column - 1 :])[0]
            place = part._replace(column=part.column + error.column - 1, length=len(found))
            raise SpecError(f"{what} cannot have {found[:40]} here.", remedy, place) from None

    def formula(self, tree: Tree[Token], leaf: Callable[[Any], Any], node: Callable[..., Any], depth: int = 0) -> Any:
        """Arithmetic, built of `node(operator, operands)`, numbers, and what `leaf` makes of a name's token."""
        if depth > limits.EXPRESSION_DEPTH:
            cause = f"This formula is past the limit of {limits.EXPRESSION_DEPTH} levels."
            raise SpecError(cause, "Shorten it.", self.parts[0])
        operands = tuple(self.formula(c, leaf, node, depth + 1) for c in tree.children if isinstance(c, Tree))
        token = next(child for child in tree.children if isinstance(child, Token))
        match tree.data:
            case "constant":
                return number(token, self.place(token))
            case "operation":
                return node("^" if token == "**" else str(token), operands)
            case "sign":
                return node("neg", operands) if token == "-" else operands[0]
            case "call" if token not in FUNCTIONS:
                remedy = f"The functions are {listing(FUNCTIONS)}."
                raise SpecError(f"There is no function {token}.", remedy, self.place(token))
            case "call":
                return node(str(token), operands)
        return leaf(token)


def number(text: str, place: Place) -> float:
    try:
        value = float(text.lower().replace("d", "e"))
    except ValueError:
        raise SpecError(f"{text[:40]} is not a number.", "Write a number here.", place) from None
    if not abs(value) < 1e100:
        raise SpecError("This number is too large.", "Write a smaller one.", place)
    return value


def whole(text: str, what: str, place: Place, least: int = 0, most: int = 10**12) -> int:
    value = number(text, place)
    if value % 1 or not least <= value <= most:
        raise SpecError(f"{what} must be a whole number from {least} to {most:,}.", "Correct it.", place)
    return int(value)


def unsupported(what: str, place: Place, remedy: str = "") -> SpecError:
    remedy = remedy or "Delete it if the results are wanted without it."
    return SpecError(f"{what} is not supported, and would change the results.", remedy, place)
