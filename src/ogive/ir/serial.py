"""The IR as plain lists and dictionaries, for JSON and YAML, and back. Fields at their defaults are left out."""

from dataclasses import fields
from typing import Any

from ogive.ir.analysis import (
    Analysis,
    Change,
    Design,
    Exploration,
    Level,
    Metric,
    Options,
    Output,
    Pair,
    Preference,
    Variable,
)
from ogive.ir.model import Definition, Expression, Key, Model, Operation, Parameter


def to_plain(node: Any) -> Any:
    if node is None or isinstance(node, str | int | float):
        return node
    if isinstance(node, Analysis | Model):
        stated = ((field.name, getattr(node, field.name), field.default) for field in fields(node))
    elif hasattr(node, "_fields"):
        defaults = node._field_defaults
        stated = ((name, value, defaults.get(name, ...)) for name, value in zip(node._fields, node, strict=True))
    else:
        return [to_plain(inner) for inner in node]
    plain = {name.rstrip("_"): to_plain(value) for name, value, default in stated if value != default}
    if isinstance(node, Parameter):
        return plain.pop("key") | plain
    if isinstance(node, Key) and not node.source:
        del plain["source"]
    return node._asdict() | plain if isinstance(node, Options) else plain


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _fields(plain: dict[str, Any], **readers: Any) -> dict[str, Any]:
    """The keyword arguments for a node. A field's reader is applied to it, or to each of its entries."""
    read = {}
    for name, value in plain.items():
        if name not in readers or value is None:
            read[name] = _frozen(value)
        else:
            read[name] = tuple(map(readers[name], value)) if isinstance(value, list) else readers[name](value)
    return read


def _key(plain: dict[str, Any]) -> Key:
    return Key(plain["kind"], plain.get("source", ""), plain["target"], plain.get("index", 0), plain.get("group", 0))


def _expression(plain: Any) -> Expression:
    if not isinstance(plain, dict):
        return float(plain)
    return Operation(**_fields(plain, operands=_expression)) if "operator" in plain else _key(plain)


def _parameter(plain: dict[str, Any]) -> Parameter:
    own = {name: value for name, value in plain.items() if name in Parameter._fields}
    return Parameter(_key(plain), **_fields(own, expression=_expression))


def _model(plain: dict[str, Any]) -> Model:
    def definition(plain: dict[str, Any]) -> Definition:
        return Definition(**_fields(plain, expression=_expression))

    return Model(**_fields(plain, parameters=_parameter, definitions=definition))


def analysis_from_plain(plain: dict[str, Any]) -> Analysis:
    def reader(node: Any, **readers: Any) -> Any:
        return lambda inner: node(**_fields(inner, **readers))

    variable = reader(Variable)
    return Analysis(
        **_fields(
            plain,
            items=variable,
            covariates=variable,
            design=reader(Design, grouping=variable),
            options=reader(Options),
            model=_model,
            levels=reader(Level, model=_model),
            outputs=reader(Output),
            steps=reader(Change, expression=_expression),
            metrics=reader(Metric),
            exploration=reader(Exploration),
            preference=reader(Preference, pairs=reader(Pair)),
        )
    )
