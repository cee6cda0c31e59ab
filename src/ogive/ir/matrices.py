"""LISREL's parameter matrices: their sizes, forms and defaults, and the entry of the IR that each element is.

Until the labels are known, a variable is called by its kind and number, as `E2` is the second eta.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ogive.ir.model import Key, Kind


class Matrix(NamedTuple):
    """`rows` and `columns` are kinds of variable: Y, X, E(ta), K(si), or P for the extra parameters."""

    name: str
    title: str
    kind: Kind
    rows: str
    columns: str
    form: str
    free: bool
    forms: tuple[str, ...]

    @property
    def is_symmetric(self) -> bool:
        return self.kind == "covariance" and self.rows == self.columns

    def key(self, row: int, column: int, group: int) -> Key:
        if not self.columns:
            return Key(self.kind, "", f"{self.rows}{row}", 0, 0 if self.kind == "extra" else group)
        if self.is_symmetric and column > row:
            row, column = column, row
        return Key(self.kind, f"{self.columns}{column}", f"{self.rows}{row}", 0, group)

    def shape(self, sizes: Mapping[str, int]) -> tuple[int, int]:
        return sizes[self.rows], sizes.get(self.columns, 1)

    def elements(self, form: str, sizes: Mapping[str, int]) -> list[tuple[int, int]]:
        """In the order in which LISREL stores a matrix of this form."""
        rows, columns = self.shape(sizes)
        if form == "DI":
            return [(k, k) for k in range(1, min(rows, columns) + 1)]
        return [(i, j) for i in range(1, rows + 1) for j in range(1, (i if self.is_symmetric else columns) + 1)]

    def pattern(
        self, form: str, free: bool | None, sizes: Mapping[str, int]
    ) -> Iterator[tuple[int, int, float | None]]:
        """The elements that are not fixed at 0, with their fixed value or None. `free` is the mode, if it is stated."""
        rows, columns = self.shape(sizes)
        if form in ("ID", "IZ", "ZI"):
            shift = columns - rows if form == "ZI" else 0
            yield from ((i, i + shift, 1.0) for i in range(1, rows + 1) if 0 < i + shift <= columns)
        elif form == "ST" and not free:
            yield from (
                (i, j, 1.0 if i == j else None) for i, j in self.elements(form, sizes) if i == j or free is None
            )
        elif form != "ZE" and (free or (free is None and (self.free or form == "SD"))):
            only_diagonal = free is None and self.name in ("TE", "TD")
            for i, j in self.elements("DI" if only_diagonal else form, sizes):
                if not (self.name == "BE" and (i == j or (form == "SD" and j > i))):
                    yield i, j, None


_RECTANGULAR = ("FU", "ID", "IZ", "ZI", "DI", "ZE")
_ERRORS = ("DI", "SY", "ZE", "FU", "ID")
_VECTOR = ("FU", "ZE")

MATRICES = {
    matrix.name: matrix
    for matrix in (
        Matrix("LY", "LAMBDA-Y", "path", "Y", "E", "FU", False, _RECTANGULAR),
        Matrix("LX", "LAMBDA-X", "path", "X", "K", "FU", False, _RECTANGULAR),
        Matrix("BE", "BETA", "path", "E", "E", "FU", False, ("ZE", "SD", "FU")),
        Matrix("GA", "GAMMA", "path", "E", "K", "FU", True, _RECTANGULAR),
        Matrix("PH", "PHI", "covariance", "K", "K", "SY", True, ("SY", "ID", "DI", "ST", "FU", "ZE")),
        Matrix("PS", "PSI", "covariance", "E", "E", "DI", True, (*_ERRORS, "ST")),
        Matrix("TE", "THETA-EPS", "covariance", "Y", "Y", "DI", True, _ERRORS),
        Matrix("TH", "THETA-DELTA-EPS", "covariance", "X", "Y", "FU", False, (*_VECTOR, "DI", "SY")),
        Matrix("TD", "THETA-DELTA", "covariance", "X", "X", "DI", True, _ERRORS),
        Matrix("TY", "TAU-Y", "mean", "Y", "", "FU", False, _VECTOR),
        Matrix("TX", "TAU-X", "mean", "X", "", "FU", False, _VECTOR),
        Matrix("AL", "ALPHA", "mean", "E", "", "FU", False, _VECTOR),
        Matrix("KA", "KAPPA", "mean", "K", "", "FU", False, _VECTOR),
        Matrix("PA", "ADDITIONAL PARAMETERS", "extra", "P", "", "FU", True, _VECTOR),
    )
}
_BY_KINDS = {(matrix.kind, matrix.rows, matrix.columns): matrix for matrix in MATRICES.values()}


def matrix_of(key: Key) -> Matrix:
    return _BY_KINDS[key.kind, key.target[:1], key.source[:1]]


def alias(key: Key) -> str:
    return f"{matrix_of(key).name} {key.target[1:]} {key.source[1:]}".rstrip()


def coded_alias(key: Key, codes: Mapping[str, str]) -> str | None:
    """The element for an entry between named variables, if LISREL has one. `codes` gives their kinds and numbers."""
    source, target = codes.get(key.source, ""), codes[key.target]
    if key.kind == "covariance" and (target[0], -int(target[1:])) > (source[0], -int(source[1:])):
        source, target = target, source
    is_element = (key.kind, target[0], source[:1]) in _BY_KINDS
    return alias(Key(key.kind, source, target)) if is_element else None
