"""Parsing lavaan's model syntax into formulas. Lines that start with a keyword of the spec language stay specs."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lark import Token, Tree

from ogive.dialects.parsing import Phrase, check_length, number, unsupported
from ogive.errors import Place, Problems, SpecError
from ogive.language.forms import FORMS
from ogive.language.nodes import Call, Formula, Reference, Statement, Word
from ogive.language.parser import parse

_STRETCH = re.compile(r"""(?:"[^"]*"|[^;#!])*""")
_OPERATOR = re.compile(r"[~|<>]|:=|==")
_BLOCK = re.compile(r"\s*(group|level|block|class)\s*:(?!=)\s*(.*?)\s*$")
_QUOTED = re.compile(r'"[^"]*"')
_USAGE = "f =~ y1 + 0.5*y2 + a*y3; g ~ f; y1 ~~ y2; y1 | t1; ab := a*b; a == b"
_SETTINGS = {"start": "start", "lower": "lower", "upper": "upper", "label": "label", "equal": "label"}


class Term(NamedTuple):
    """`settings` has `value` (None frees it), `label`, `start`, `lower` or `upper`, each for all groups or for each."""

    operator: str
    left: Word
    right: Word
    settings: dict[str, list[Any]]


class Equality(NamedTuple):
    """`operator` is :=, ==, < or >."""

    operator: str
    left: Formula
    right: Formula
    place: Place


class GroupBlock(NamedTuple):
    """The formulas that follow `group: label`."""

    label: str
    place: Place
    terms: list[Term]


class Syntax(NamedTuple):
    terms: list[Term]
    blocks: list[GroupBlock]
    equalities: list[Equality]
    statements: list[Statement]
    comments: list[str]


def _is_spec(line: str) -> bool:
    """What cfa() takes as arguments, such as `groups school`, is said in the spec language."""
    match = re.match(r"\s*([A-Za-z]+)(?:\s+[\w\"'.-]|\s*(?:#|$))", line)
    if (
        not match
        or match[1].lower() not in FORMS
        or (match[1].lower() not in ("orthogonal", "robust") and len(line.split()) < 2)
    ):
        return False
    return match[1].lower() == "title" or not re.search(r"[~|]|:=|==", _QUOTED.sub("", line).partition("#")[0])


def _phrases(lines: list[str], file: str, comments: list[str]) -> Iterator[Phrase]:
    """A line goes on with the formula above it unless it has an operator of its own."""
    parts: list[Place] = []
    for k, line in enumerate(lines, 1):
        start = 0
        while start <= len(line):
            end = _STRETCH.match(line, start).end()  # type: ignore[union-attr]
            place = Place(file, k, line, start + 1, end - start)
            starts = _OPERATOR.search(_QUOTED.sub("", place.stretch)) or _BLOCK.match(place.stretch)
            if parts and starts and not parts[-1].stretch.rstrip().endswith("+"):
                yield Phrase(*parts)
                parts = []
            parts += [place] * bool(place.stretch.strip())
            start = end + 1 if line[end : end + 1] == ";" else len(line) + 1
        comments += filter(None, [line[end:].strip("#! \t")])
    if parts:
        yield Phrase(*parts)


def _setting(modifier: Any, phrase: Phrase) -> list[tuple[str, Any]]:
    """What a modifier says, once or for each group."""
    token, *inner = modifier.children
    place = phrase.place(token)
    if modifier.data != "modifier_call":
        if token.type == "NUMBER":
            return [("start" if modifier.data == "start" else "value", number(token, place))]
        return [("value", None) if token == "NA" else ("label", "".join(token.strip("\"'").split()))]
    if token != "c" and token not in _SETTINGS:
        raise unsupported(
            f"The modifier {token}()", place, "The modifiers are c, start, lower, upper, label and equal."
        )
    found = [each for argument in inner for each in _setting(argument, phrase)]
    if token != "c" and any((kind == "label") != (_SETTINGS[token] == "label") for kind, _ in found):
        raise SpecError(f"{token}() cannot have this.", "Give it numbers, or for a label, text.", place)
    return found if token == "c" else [(_SETTINGS[token], value) for _, value in found]


def _terms(tree: Any, phrase: Phrase) -> Iterator[Term]:
    *lefts, operator = (child for child in tree.children if isinstance(child, Token))
    if operator == "<~":
        raise unsupported(
            "A composite (<~)", phrase.place(operator), "Regress a factor on the variables, and fix its variance at 0."
        )
    for *modifiers, name in (child.children for child in tree.children[len(lefts) + 1 :]):
        settings: dict[str, list[Any]] = {}
        for found in (_setting(modifier, phrase) for modifier in modifiers):
            for kind in dict.fromkeys(kind for kind, _ in found):
                settings[kind] = [value if own == kind else ... for own, value in found]
        if name.type == "NUMBER":
            if (str(operator), str(name)) not in (("~", "1"), ("~", "0"), ("=~", "0")):
                raise SpecError(f"{name} is not a variable.", f"To fix a value, write {name}*NAME.", phrase.place(name))
            settings |= {"value": [0.0]} if name == "0" else {}
        right = Word(str(name), phrase.place(name), int(name) if name.type == "NUMBER" else None)
        yield from (Term(str(operator), Word(str(left), phrase.place(left)), right, settings) for left in lefts)


def _equality(tree: Tree[Any], phrase: Phrase) -> Equality:
    def label(token: Token) -> Formula:
        return Reference("extra", (), (Word(str(token), phrase.place(token)),))

    left, *operator, right = tree.children
    first = label(left) if isinstance(left, Token) else phrase.formula(left, label, Call)
    sign = str(operator[0]).replace(">=", ">").replace("<=", "<") if operator else ":="
    return Equality(sign, first, phrase.formula(right, label, Call), phrase.parts[0])


def read_syntax(text: str, file: str) -> Syntax:
    check_length(text)
    lines = re.split(r"\r\n?|\n", text.lstrip("\N{BYTE ORDER MARK}"))
    own = ["" if _is_spec(line) else line for line in lines]
    statements = parse("\n".join("" if kept else line.lstrip() for line, kept in zip(lines, own, strict=True)), file)
    syntax, problems = Syntax([], [], [], statements, []), Problems()
    for phrase in _phrases(own, file, syntax.comments):
        with problems.gathered():
            if block := _BLOCK.match((place := phrase.parts[0]).stretch):
                if block[1] != "group":
                    raise unsupported(f"A {block[1]} block", place, "Only blocks of groups are.")
                if syntax.terms or len(phrase.parts) > 1:
                    raise SpecError("Each formula must stand in a block.", "Put a group: line above it.", place)
                syntax.blocks.append(GroupBlock(block[2].strip("\"'"), place, []))
                continue
            rule = (
                "equality"
                if re.search(r":=|==|>|<(?!~)", " ".join(part.stretch for part in phrase.parts))
                else "relation"
            )
            tree = phrase.parse("lavaan", rule, "This formula", _USAGE)
            if tree.data == "relation":
                (syntax.blocks[-1].terms if syntax.blocks else syntax.terms).extend(_terms(tree, phrase))
            else:
                syntax.equalities.append(_equality(tree, phrase))
    problems.raise_any()
    return syntax
