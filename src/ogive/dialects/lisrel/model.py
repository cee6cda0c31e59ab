"""The MO command, and the commands that free, fix, equate and constrain the elements of its matrices."""

import re
from itertools import islice

from lark import Token, Tree

from ogive.dialects.blocks import BLOCK_OPTIONS, Block
from ogive.dialects.cells import CellTable
from ogive.dialects.parsing import Phrase, number
from ogive.dialects.script import Command, Option, Script
from ogive.errors import Place, SpecError, listing
from ogive.ir import limits
from ogive.ir.matrices import MATRICES, Matrix, alias, matrix_of
from ogive.ir.model import Key, Operation

ELEMENT_COMMANDS = ("FR", "FI", "EQ", "VA", "ST", "CO", "IR", "PA", "MA", "NF")
_SIZES = {"NY": "Y", "NX": "X", "NE": "E", "NK": "K"}
_LIKE_EARLIER = ("IN", "SP", "SS", "PS")
_OF_MEASUREMENT = {"LY": "E", "TE": "E", "LX": "K", "TD": "K"}


class Matrices:
    """`observed_as` has E where there is no NE, so that eta is y, and K where ksi is x."""

    def __init__(self, script: Script) -> None:
        self.script, self.table = script, CellTable()
        self.sizes = dict.fromkeys("YXEKP", 0)
        self.observed_as: set[str] = set()
        self.forms: list[dict[str, str]] = []
        self.has_means = False
        self.frees_standard_phi = False
        self._equal_labels: dict[float, Key] = {}
        self._group_start = 0

    @property
    def group(self) -> int:
        return len(self.forms) - 1

    def _read_sizes(self, given: dict[str, Option], place: Place) -> None:
        for name, kind in _SIZES.items():
            if name in given:
                size = given[name].whole(0, limits.VARIABLES if kind in "YX" else limits.FACTORS)
                if self.forms and size != (0 if kind in self.observed_as else self.sizes[kind]):
                    cause = f"{name} differs from the first group's."
                    raise SpecError(cause, "Every group needs the same variables.", given[name].place)
                self.sizes[kind] = self.sizes[kind] if self.forms else size
        if "AP" in given:
            self.sizes["P"] = max(self.sizes["P"], given["AP"].whole(0, limits.FREE_PARAMETERS))
        if not self.sizes["Y"] + self.sizes["X"]:
            raise SpecError("MO names no observed variables.", "Give NY, NX or both.", place)
        for latent, observed in ("EY", "KX"):
            if not self.sizes[latent] and self.sizes[observed]:
                self.sizes[latent] = self.sizes[observed]
                self.observed_as.add(latent)

    def _form(self, matrix: Matrix, option: Option | None) -> tuple[str | None, bool | None, str | None]:
        """The form, the mode, and how the matrix follows the earlier group's, as far as they are stated."""
        form = free = like = None
        for word in filter(None, re.split(r"[\s,]+", option.text.upper())) if option else ():
            assert option is not None
            if word[:2] in ("FI", "FR"):
                free = word[:2] == "FR"
            elif word[:2] in _LIKE_EARLIER:
                like = word[:2]
            elif word[:2] in matrix.forms:
                form = word[:2]
            else:
                remedy = f"The choices are {listing([*matrix.forms, 'FI', 'FR', *_LIKE_EARLIER], 20)}."
                raise SpecError(f"{word[:40]} is not a form of {matrix.name}.", remedy, option.place)
        if like and option and not self.group:
            self.script.notes.warn(
                "first-group", f"{matrix.name}={like} has no effect in the first group.", option.place
            )
        return form, free, like if self.group else None

    def _default(self, matrix: Matrix, form: str | None, free: bool | None) -> None:
        if _OF_MEASUREMENT.get(matrix.name) in self.observed_as and form is None and free is None:
            form = "ID" if matrix.kind == "path" else "ZE"
        if matrix.name == "KA" and "K" in self.observed_as and free is None:
            free = True
        self.frees_standard_phi |= matrix.name == "PH" and form == "ST" and bool(free)
        form = self.forms[-1][matrix.name] = form or matrix.form
        for row, column, value in matrix.pattern(form, free, self.sizes):
            self.table.set(matrix.key(row, column, self.group), value is None, value)

    def start_group(self, command: Command) -> None:
        given = {option.key: option for option in command.options([*_SIZES, *MATRICES, "AP", "FI"])}
        self._read_sizes(given, command.place)
        earlier: dict[str, list[Key]] = {}
        for key in islice(self.table.cells, self._group_start, None):
            if key.group == self.group:
                earlier.setdefault(matrix_of(key).name, []).append(key)
        self._group_start = len(self.table.cells)
        self.forms.append(dict(self.forms[-1]) if self.forms else {"PA": "FU"})
        for matrix in (matrix for matrix in MATRICES.values() if matrix.name != "PA"):
            form, free, like = self._form(matrix, given.get(matrix.name))
            self.has_means |= matrix.kind == "mean" and matrix.name in given
            like = like or ("SP" if self.group and matrix.name not in given else None)
            if like in (None, "SS"):
                self._default(matrix, form, free)
            for key in earlier.get(matrix.name, ()) if like else ():
                own, cell = key.within(self.group), self.table.governing(key)
                is_free = cell.free or cell.formula is not None
                if like == "IN":
                    self.table.inherit(own, key)
                elif like == "SS":
                    self.table.cell(own).value = cell.value
                else:
                    self.table.set(own, is_free, None if is_free and like == "SP" else cell.value)
        if not self.group and "PS" not in given and self.sizes["E"] > 1:
            self.script.notes.remarks.append("PS is diagonal, as from LISREL 8 on. For LISREL 7's default, add PS=SY.")
        if "FI" in given:
            self.script.notes.remarks.append("FI on MO: PH is estimated, which gives the sample's own values.")

    def _locate(self, token: Token, phrase: Phrase) -> tuple[Matrix, int, int, int]:
        """The matrix, row, column and group."""
        matrix, indices = MATRICES.get(token[:2].upper()), [int(k[:9]) for k in re.findall(r"\d+", token)]
        if matrix is None:
            remedy = f"The matrices are {listing(MATRICES, 20)}."
            raise SpecError(f"{token.strip()[:40]} is not an element of a matrix.", remedy, phrase.place(token))
        (rows, columns), group = matrix.shape(self.sizes), self.group
        name = f"{matrix.name}({','.join(map(str, indices))})"
        if not matrix.columns and len(indices) == 2 and indices[0] > group + 1 and indices[1] == 1:
            del indices[1]  # A vector, written as a column.
        if len(indices) > (2 if matrix.columns else 1):
            group = indices.pop(0) - 1
        if not 0 <= group <= self.group:
            cause = f"{name} is of group {group + 1}, but this is group {self.group + 1}."
            raise SpecError(cause, "The first index names this group or an earlier one.", phrase.place(token))
        if len(indices) == 1 and matrix.columns:
            form = self.forms[group][matrix.name]
            order = matrix.elements(form, self.sizes)
            indices = list(order[indices[0] - 1]) if 0 < indices[0] <= len(order) else [0, 0]
            if form != "DI" and columns > 1:
                self.script.notes.remarks.append(f"A single index on {matrix.name} counts its elements row by row.")
        row, column = [*indices, 1][:2]
        if not (0 < row <= rows and 0 < column <= columns):
            remedy = (
                "Give their number with AP= on DA or MO." if matrix.name == "PA" else "Correct it, or the sizes on MO."
            )
            cause = f"{name} lies outside {matrix.name}, which is {rows} by {columns}."
            raise SpecError(cause, remedy, phrase.place(token))
        return (matrix, column, row, group) if matrix.is_symmetric and column > row else (matrix, row, column, group)

    def _key(self, matrix: Matrix, row: int, column: int, group: int) -> Key:
        key = matrix.key(row, column, group)
        self.has_means |= matrix.kind == "mean"
        if matrix.name == "PA" and key not in self.table.cells:
            self.table.set(key, True)
        return key

    def _span(self, first: Token, last: Token | None, phrase: Phrase) -> list[Key]:
        matrix, row, column, group = self._locate(first, phrase)
        if last is None:
            return [self._key(matrix, row, column, group)]
        other, last_row, last_column, last_group = self._locate(last, phrase)
        start, end = (row, column), (last_row, last_column)
        if (other, last_group) != (matrix, group) or end < start:
            cause = "A range must run forwards, within one matrix of one group."
            raise SpecError(cause, "Correct it, or list the elements.", phrase.place(last))
        is_diagonal = self.forms[group][matrix.name] == "DI" and row == column and last_row == last_column
        inside = [at for at in matrix.elements("DI" if is_diagonal else "FU", self.sizes) if start <= at <= end]
        if not is_diagonal and row != last_row and len(inside) > last_row - row + 1:
            remark = (
                f"Line {phrase.place(first).line}: a range runs row by row, so this one has {len(inside)} elements."
            )
            self.script.notes.remarks.append(remark)
        return [self._key(matrix, i, j, group) for i, j in inside if matrix.name != "BE" or i != j]

    def _keys(self, tree: Tree[Token], phrase: Phrase) -> list[Key]:
        spans = (child.children for child in tree.children if isinstance(child, Tree) and child.data == "span")
        return [key for first, last in spans for key in self._span(first, last, phrase)]  # type: ignore[arg-type]

    def apply(self, command: Command) -> None:
        name, phrase = command.key, command.rest
        if name in ("FR", "FI", "EQ") and not any(part.stretch.strip() for part in phrase.parts):
            self.script.notes.warn("skipped-line", f"{name} names no elements.", command.place)
        elif name in ("PA", "MA"):
            self._whole_matrix(command)
        elif name in ("VA", "ST"):
            self._assign(phrase.parse("lisrel", "values", name, f"{name} 1 LX(1,1) LX(4,2)"), command)
        elif name == "CO":
            left, right = phrase.parse("lisrel", "constraint", name, "CO LX(2,1) = 2*LX(1,1)").children
            key = self._span(left, None, phrase)[0]
            formula = phrase.formula(right, lambda token: self._span(token, None, phrase)[0], Operation)
            self.table.set(key, False)
            self.table.cell(key).formula = formula, command.place
        elif name == "IR":
            self._bound(phrase.parse("lisrel", "interval", name, "IR TD(1,1) >0 <1"), command)
        else:
            self._set_status(
                self._keys(phrase.parse("lisrel", "elements", name, f"{name} LX(2,1) LX(3,1)"), phrase), command
            )

    def _set_status(self, keys: list[Key], command: Command) -> None:
        table, notes = self.table, self.script.notes
        if command.key == "NF":
            notes.ignored.append("NF")
        elif command.key == "EQ":
            if len(keys) < 2:
                raise SpecError("EQ needs at least two elements.", "Name another.", command.place)
            first = table.governing(keys[0])
            if not first.free and not first.formula and any(table.governing(key).free for key in keys):
                notes.warn("equal-to-fixed", f"{alias(keys[0])} is fixed, so EQ fixes the others too.", command.place)
            table.equate(keys)
        for key in keys if command.key in ("FR", "FI") else ():
            if (cell := table.cell(key)).leader and not cell.inherited:
                notes.warn("equality-undone", f"{command.key} ends the equality of {alias(key)}.", command.place)
            table.set(key, command.key == "FR")

    def _assign(self, tree: Tree[Token], command: Command) -> None:
        value = number(str(tree.children[0]), command.place)
        if isinstance(tree.children[-1], Tree):
            for key in self._keys(tree, command.rest):
                self.table.assign(key, value)
            return
        # ALL leaves the covariances alone, or the start would be singular.
        for key, cell in self.table.cells.items():
            if key.group == self.group and cell.free and (key.kind != "covariance" or key.is_variance):
                cell.value = value

    def _bound(self, tree: Tree[Token], command: Command) -> None:
        for key in self._keys(tree, command.rest):
            cell = self.table.cell(key)
            for relation, value in (limit.children for limit in tree.find_data("limit")):
                setattr(cell, "lower" if ">" in str(relation) else "upper", number(str(value), command.place))
            if cell.lower is not None and cell.upper is not None and cell.lower >= cell.upper:
                raise SpecError(f"No value of {alias(key)} lies within these bounds.", "Correct one.", command.place)

    def _whole_matrix(self, command: Command) -> None:
        options = command.options([*MATRICES, *BLOCK_OPTIONS])
        named = [option for option in options if option.key in MATRICES]
        matrix = MATRICES[named[0].key] if len(named) == 1 else None
        if matrix is None or not all(matrix.shape(self.sizes)):
            raise SpecError(f"{command.key} needs one matrix of this model.", f"Write: {command.key} LX", command.place)
        options += [named[0]._replace(key="FI")] if named[0].value else []
        block = Block.of(self.script, command, options)._replace(what=f"{command.key} {matrix.name}")
        rows, columns = matrix.shape(self.sizes)
        # People type a square matrix in full, as a triangle or as its diagonal, whatever form MO gives it.
        layouts = [matrix.elements(form, self.sizes) for form in (self.forms[-1][matrix.name], "FU")]
        if matrix.is_symmetric:
            layouts += [
                matrix.elements("DI", self.sizes),
                [(i + 1, j + 1) for i in range(rows) for j in range(columns)],
            ]
        numbers = block.numbers(*map(len, layouts)).tolist()
        elements = next(layout for layout in layouts if len(layout) == len(numbers))
        for (row, column), value in zip(elements, numbers, strict=True):
            key = self._key(matrix, row, column, self.group)
            if not value and (key not in self.table.cells or (matrix.is_symmetric and column > row)):
                continue
            if command.key == "MA":
                self.table.assign(key, value)
            elif value % 1 or value < 0:
                raise SpecError(
                    f"PA has {value:g} for {alias(key)}.", "Write 0 for fixed and 1 for free.", command.place
                )
            else:
                self.table.set(key, value > 0)
                if value > 1:
                    self.table.equate([self._equal_labels.setdefault(value, key), key])
