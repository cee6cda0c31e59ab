"""Writing lists, numbers and formulas as a person would in a spec."""

import re
from collections.abc import Callable, Sequence

from ogive.ir.model import Expression, Key
from ogive.ir.names import ranged

_WIDTH = 100
_BINDING = {"=": 0, "!=": 0, "<": 0, ">": 0, "<=": 0, ">=": 0, "+": 1, "-": 1, "*": 2, "/": 2, "neg": 3, "^": 4}
_UNBROKEN = re.compile(r"""(?:"[^"]*"|'[^']*'| <?-> | - | = |\S)+""")


def number_text(value: float) -> str:
    """The shortest text that reads back exactly."""
    return repr(float(value)).removesuffix(".0")


def counted_up(names: Sequence[str]) -> str:
    """New names, of which those that count up become a range."""
    order: list[str] = []
    for name in names:
        match = re.fullmatch(r"(.*\D)([1-9][0-9]{0,8})", name)
        follows = match and order and order[-1] == f"{match[1]}{int(match[2]) - 1}"
        order += [name] if follows else ["", name]
    return ranged(names, order)


def formula_text(expression: Expression, leaf: Callable[[Key], str], binding: int = 0) -> str:
    if isinstance(expression, Key):
        return leaf(expression)
    if not isinstance(expression, tuple):
        return f"({number_text(expression)})" if expression < 0 and binding > 1 else number_text(expression)
    operator, operands = expression
    if operator not in _BINDING:
        return f"{operator}({', '.join(formula_text(operand, leaf) for operand in operands)})"
    own = _BINDING[operator]
    last = formula_text(operands[-1], leaf, own + 1)
    text = (
        f"-{last}"
        if operator == "neg"
        else f"{formula_text(operands[0], leaf, own + (operator == '^'))} {operator} {last}"
    )
    return f"({text})" if own < binding else text


def wrapped(statement: str) -> str:
    """A long statement goes on in indented lines."""
    if len(statement) <= _WIDTH:
        return statement
    lines = [""]
    for word in _UNBROKEN.findall(statement):
        if len(lines[-1]) + len(word) >= _WIDTH and " " in lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {word}"
    return "\n".join(lines)[1:]
