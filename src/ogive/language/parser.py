"""Cutting a spec into statements and parsing each one, so that every statement's mistake is reported."""

import math
import re
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from ogive.data.columns import tidy
from ogive.data.summary import STATISTICS
from ogive.errors import Place, Problems, SpecError, did_you_mean
from ogive.files import shipped
from ogive.ir import limits
from ogive.ir.model import FUNCTIONS
from ogive.language import nodes
from ogive.language.forms import FORMS, usage
from ogive.language.nodes import Call, Formula, Reference, Statement, Word, Words

_BEFORE_COMMENT = re.compile(r"""(?:"[^"]*"|'[^']*'|[^#])*""")
_KEYWORD = re.compile(r"[^\W\d]\w*|\S+")
_ROW_FUNCTIONS = ("row", "odd")
_ROW_MARK = "\x0b"

_lines: ContextVar[list[Place]] = ContextVar("lines")


def _place(token: Token) -> Place:
    file, line, text, _, _ = _lines.get()[(token.line or 1) - 1]
    return Place(file, line, text, token.column or 1, len(token))


def _head() -> tuple[str, Place]:
    place = _lines.get()[0]
    return place.stretch.lower(), place


def _block() -> tuple[Place, ...]:
    return tuple(Place(line.file, line.line, text := _code(line.text), 1, len(text)) for line in _lines.get()[1:])


def _number(token: Token) -> float:
    if not math.isfinite(number := float(token)) or abs(number) > 1e100:
        raise SpecError("This number is too large.", "Write a smaller one.", _place(token))
    return number


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """Makes typed nodes as the parser goes."""

    def word(self, token: Token) -> Word:
        if token.type == "NUMBER":
            return Word(str(token), _place(token), tidy(_number(token)))
        return Word(token[1:-1] if token.type == "STRING" else str(token), _place(token))

    def range(self, first: Word, last: Word) -> Word:
        return first._replace(last=last)

    def words(self, *words: Word) -> Words:
        return words

    bare_words = parameters = words

    def groups(self, words: Words) -> Words:
        return words

    def across(self, words: Words | None) -> Words:
        return words or ()

    def names_statement(self, _: Token, words: Words | None, values: Words | None) -> Statement:
        return nodes.Listing(*_head(), words or (), values or ())

    def factor(self, words: Words, values: Words | None) -> Statement:
        return nodes.Listing(*_head(), words, values or ())

    regress = factor

    def invariance(self, level: Token, excepted: Words | None) -> Statement:
        return nodes.Listing(*_head(), (self.word(level),), excepted or ())

    def pattern_row(self, name: Word, *cells: Token) -> tuple[Word, tuple[float | None, ...]]:
        return name, tuple(None if cell == "*" else _number(cell) for cell in cells)

    def pattern(self, factors: Words, *rows: tuple[Word, tuple[float | None, ...]]) -> Statement:
        return nodes.Pattern(*_head(), factors, rows)

    def data(self, text: Token | None) -> Statement:
        keyword, place = _head()
        block = _block() if keyword == "data" else ()
        if bool(block) == (text is not None):
            raise SpecError(f"`{keyword}` needs one thing after it.", usage(keyword), place)
        return nodes.Text(keyword, _place(text), text[1:-1]) if text else nodes.Text(keyword, place, "", block)

    def recoding(self, old: Words, new: Word) -> tuple[Words, Word]:
        return old, new

    def recode(self, words: Words, *rules: tuple[Words, Word]) -> Statement:
        return nodes.Recoding(*_head(), words, rules)

    def select(self, left: Formula, relation: Token, right: Formula) -> Statement:
        return nodes.Condition(*_head(), Call(relation.replace("==", "="), (left, right)))

    def summary(self, name: Token, group: Word | None, path: Token | None) -> Statement:
        block = _block()
        if bool(block) == (path is not None):
            raise SpecError(f"`{name}` takes either a file or a block of numbers.", usage(name), _head()[1])
        return nodes.Statistic(*_head(), str(name), (group,) if group else (), self.word(path) if path else None, block)

    def cases(self, group: Word | None, count: Token) -> Statement:
        return nodes.Statistic(*_head(), "cases", (group,) if group else (), count=_number(count))

    def save(self, name: Token, group: Word | None, path: Token) -> Statement:
        if name.lower() not in STATISTICS:
            remedy = did_you_mean(name, STATISTICS, f"Choose among {', '.join(STATISTICS)}.")
            raise SpecError(f"{name} is not a statistic that can be saved.", remedy, _place(name))
        return nodes.Statistic(*_head(), name.lower(), (group,) if group else (), self.word(path))

    def path(self, sources: Words, targets: Words, groups: Words | None) -> Reference:
        return Reference("path", sources, targets, (), groups or ())

    def covariance(self, sources: Words, targets: Words, groups: Words | None) -> Reference:
        return Reference("covariance", sources, targets, (), groups or ())

    def mean(self, targets: Words, groups: Words | None) -> Reference:
        return Reference("mean", (), targets, (), groups or ())

    def scale(self, targets: Words, groups: Words | None) -> Reference:
        return Reference("scale", (), targets, (), groups or ())

    def threshold(self, targets: Words, indices: Words | None, groups: Words | None) -> Reference:
        return Reference("threshold", (), targets, indices or (), groups or ())

    def extra(self, name: Word) -> Reference:
        return Reference("extra", (), (name,))

    def free(self, references: tuple[Reference, ...]) -> Statement:
        return nodes.Setting(*_head(), references)

    def assignment(self, references: tuple[Reference, ...], value: Token) -> Statement:
        return nodes.Setting(*_head(), references, _number(value))

    def assignments(self, *settings: Statement) -> list[Statement]:
        return list(settings)

    def limit(self, relation: Token, value: Token) -> tuple[bool, float]:
        return relation.startswith(">"), _number(value)

    def bound(self, references: tuple[Reference, ...], *sides: tuple[bool, float]) -> Statement:
        lower = max((value for is_lower, value in sides if is_lower), default=None)
        upper = min((value for is_lower, value in sides if not is_lower), default=None)
        return nodes.Setting(*_head(), references, None, lower, upper)

    def equal(self, references: tuple[Reference, ...], across: Words | None) -> Statement:
        return nodes.Setting(*_head(), references, across=across)

    def define(self, name: Word, formula: Formula) -> Statement:
        return nodes.Equation(*_head(), self.extra(name), formula)

    def constrain(self, left: Reference, formula: Formula) -> Statement:
        return nodes.Equation(*_head(), left, formula)

    def constant(self, token: Token) -> Formula:
        return _number(token)

    def operation(self, left: Formula, operator: Token, right: Formula) -> Formula:
        return Call("^" if operator == "**" else str(operator), (left, right))

    def sign(self, sign: Token, operand: Formula) -> Formula:
        return Call("neg", (operand,)) if sign == "-" else operand

    def call(self, name: Token, operand: Formula | None) -> Formula:
        functions = FUNCTIONS + _ROW_FUNCTIONS * (_head()[0] in ("compute", "select"))
        if name.lower() not in functions:
            remedy = f"The functions are {', '.join(functions)}. A parameter goes in square brackets, as in [mean(f)]."
            raise SpecError(f"There is no function {name}.", remedy, _place(name))
        if (operand is None) != (name.lower() == "row"):
            raise SpecError(f"{name} has the wrong number of arguments.", "Write row(), or sqrt(x).", _place(name))
        return Call(name.lower(), () if operand is None else (operand,))


@cache
def _parser() -> Lark:
    return Lark((shipped("grammar") / "spec.lark").read_text("utf-8"), parser="lalr", transformer=_Builder())


def _code(line: str) -> str:
    return _BEFORE_COMMENT.match(line).group().rstrip() if "#" in line else line  # type: ignore[union-attr]


def _statements(text: str, file: str) -> Iterator[list[Place]]:
    """The lines of each statement. The least indented lines start statements, and the others continue them."""
    numbered = enumerate(re.split(r"\r\n?|\n", text.lstrip("\N{BYTE ORDER MARK}")), 1)
    lines = [(k, line.replace(_ROW_MARK, " ").expandtabs(4)) for k, line in numbered if _code(line).strip()]
    indents = [len(line) - len(line.lstrip()) for _, line in lines]
    # In a Python string, the first line may follow the quotes directly while the others are all indented.
    rest = min(indents[1:], default=0)
    starts = [
        line.split()[0].lower() for (_, line), indent in zip(lines[1:], indents[1:], strict=True) if indent == rest
    ]
    margin = rest if file == "spec" and starts and set(starts) <= FORMS.keys() else min(indents, default=0)
    current: list[Place] = []
    for (number, line), indent in zip(lines, indents, strict=True):
        if current and indent <= margin:
            yield current
            current = []
        keyword = _KEYWORD.match(line, indent)
        current.append(Place(file, number, line, indent + 1, len(keyword.group()) if keyword else 1))
    if current:
        yield current


def _syntax_error(error: UnexpectedInput, keyword: str, lines: list[Place]) -> SpecError:
    token = error.token if isinstance(error, UnexpectedToken) else None
    remedy = usage(keyword)
    if token is not None and (token.type == "$END" or token == _ROW_MARK):
        last = lines[-1] if token.type == "$END" else lines[max((token.line or 1) - 2, 0)]
        return SpecError(
            f"`{keyword}` ends too soon.", remedy, last._replace(column=len(_code(last.text).rstrip()) + 1, length=1)
        )
    line = lines[error.line - 1]
    rest = line.text[error.column - 1 :]
    found = re.match(r"[\w.]+|<->|->|.", rest).group() if rest.strip() else " "  # type: ignore[union-attr]
    if found in "\"'" and rest.count(found) == 1:
        return SpecError(
            "This quotation never ends.",
            f"Close it with {found} on the same line.",
            line._replace(column=error.column, length=1),
        )
    if found in "\u201c\u201d\u2018\u2019\u2013\u2014\u2212":
        remedy = 'A word processor may have changed it. Type a plain " or - in its place.'
    elif found[0].isdigit() and tidy(found) == found:
        remedy = f'A name that starts with a digit is quoted: "{found}".'
    elif found.lower() in ("in", "across", "except"):
        remedy += f'\nIf {found} is a name, quote it: "{found}".'
    elif line is not lines[0] and line.text.split()[0].lower() in FORMS:
        remedy = "An indented line continues the statement above it. Start a new statement at the margin."
    return SpecError(
        f"`{keyword}` cannot have {found} here.", remedy, line._replace(column=error.column, length=len(found))
    )


def _parse_statement(lines: list[Place]) -> list[Statement]:
    _lines.set(lines)
    keyword, place = _head()
    if keyword not in FORMS:
        remedy = did_you_mean(keyword, FORMS, "A statement starts with a keyword. Indent a line that continues one.")
        raise SpecError(f"There is no statement `{keyword}`.", remedy, place)
    codes = [_code(line.text) for line in lines]
    after = codes[0][place.column - 1 + place.length :]
    if keyword == "title":
        title = " ".join(" ".join([after, *codes[1:]]).split())
        return [nodes.Text("title", place, title[1:-1] if re.fullmatch(r'"[^"]*"', title) else title)]
    codes[0] = " " * (place.column - 1) + keyword + after
    has_block = keyword in STATISTICS or (keyword == "data" and not re.search("[\"']", "".join(codes[:2])))
    if keyword in ("pattern", "target"):
        codes[1:] = [_ROW_MARK + code[1:] for code in codes[1:]]
    try:
        parsed: Any = _parser().parse(codes[0] if has_block else "\n".join(codes))
    except UnexpectedInput as error:
        raise _syntax_error(error, keyword, lines) from None
    return parsed if isinstance(parsed, list) else [parsed]


def parse(text: str, file: str = "spec") -> list[Statement]:
    if len(text) > limits.SPEC_BYTES:
        cause = f"The spec is longer than the limit of {limits.SPEC_BYTES:,} characters."
        raise SpecError(cause, "Put large matrices in files of their own.")
    problems, statements = Problems(), []
    for lines in _statements(text, file):
        with problems.gathered():
            statements += _parse_statement(lines)
    problems.raise_any()
    return statements
