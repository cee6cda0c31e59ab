"""Giving the elements of LISREL's matrices the names of their variables."""

from ogive.dialects.assembly import Structure
from ogive.dialects.labels import completed, made_distinct
from ogive.dialects.lisrel.model import Matrices
from ogive.dialects.samples import GroupInput
from ogive.errors import SpecError
from ogive.ir.matrices import MATRICES, alias, matrix_of
from ogive.ir.model import Key, keys_in

_MEASUREMENT = {"E": ("LY", "TE", "TY", "TH"), "K": ("LX", "TD", "TX", "TH")}


def _is_plain(matrices: Matrices, kind: str) -> bool:
    """Whether the observed variables are the latent ones, with no loading, error or intercept of their own."""
    for key in list(matrices.table.cells) if kind in matrices.observed_as else ():
        if matrix_of(key).name in _MEASUREMENT[kind]:
            cell = matrices.table.governing(key)
            if (
                cell.free
                or cell.formula
                or (cell.value or 0) != (key.kind == "path" and key.source[1:] == key.target[1:])
            ):
                return False
    return kind in matrices.observed_as


def _order(sample: GroupInput, count: int, remarks: list[str]) -> list[int]:
    order = sample.chosen or list(range(sample.width + (sample.wanted == "AM" and sample.given != "AM")))
    if len(order) < count:
        cause = f"NY and NX add up to {count}, but there are {len(order)} variables."
        raise SpecError(cause, "Correct MO, or NI and SE.", sample.place)
    if len(order) > count:
        remarks.append(
            f"NY and NX add up to {count}, so only the first {count} of {len(order)} variables are analysed."
        )
    return order[:count]


def structure(matrices: Matrices, samples: list[GroupInput], latent_labels: dict[str, list[str]]) -> Structure:
    sizes, notes, first = matrices.sizes, matrices.script.notes, samples[0]
    orders = [_order(sample, sizes["Y"] + sizes["X"], notes.remarks) for sample in samples]
    plain = [kind for kind in "EK" if _is_plain(matrices, kind)]
    labels = [[*completed(first.labels, first.width, "VAR"), "CONST"][k] for k in orders[0]]
    for kind, stem in (("E", "ETA"), ("K", "KSI")):
        labels += [] if kind in plain else completed(latent_labels.get(kind, []), sizes[kind], stem)
    codes = [f"{kind}{k + 1}" for kind in "YXEK" if kind not in plain for k in range(sizes[kind])]
    distinct = made_distinct(labels, notes.remarks)
    positions = dict(zip(codes, range(len(codes)), strict=True))
    for kind in plain:
        positions |= {f"{kind}{k + 1}": k + sizes["Y"] * (kind == "K") for k in range(sizes[kind])}

    def named(key: Key) -> Key:
        if key.kind == "extra":
            return key._replace(target=f"PAR{key.target[1:]}")
        source, target = positions.get(key.source, -1), positions[key.target]
        if key.kind == "covariance" and source > target:
            source, target = target, source
        return Key(key.kind, distinct[source] if key.source else "", distinct[target], 0, key.group)

    # With raw data, LISREL gives a regression its intercepts unasked.
    is_regression = "E" in plain and len(distinct) == len(orders[0])
    is_regression &= all(sample.raw and sample.wanted == "CM" for sample in samples)
    for group in range(len(samples)) if is_regression and not matrices.has_means else ():
        for k in range(sizes["E"]):
            matrices.table.set(Key("mean", "", f"E{k + 1}", 0, group), True)
    for name in ("PH", "PS", "TE", "TD"):  # Even a variance of 0 tells the report its variable's place.
        for row in range(1, sizes[MATRICES[name].rows] + 1):
            matrices.table.cell(MATRICES[name].key(row, row, 0))
    has_means = matrices.has_means or is_regression
    dropped = {name for kind in plain for name in _MEASUREMENT[kind]}
    entries = [
        entry._replace(alias=alias(key))
        for key, entry in matrices.table.parameters(named).items()
        if matrix_of(key).name not in dropped and (has_means or key.kind != "mean")
    ]
    if loops := [e for e in entries if e.key.kind == "path" and e.key.source == e.key.target and not e.is_zero]:
        cause = f"{loops[0].alias} is a path from a variable to itself."
        raise SpecError(cause, "Keep the diagonal of BE at 0.", samples[loops[0].key.group].place)
    used = {key for entry in entries if entry.expression is not None for key in keys_in(entry.expression)}
    entries = [
        e for e in entries if e.key.kind != "extra" or e.status != "free" or e.key in used or e.shared is not None
    ]
    if unused := sizes["P"] - sum(entry.key.kind == "extra" for entry in entries):
        notes.warn("unused-parameters", f"{unused} of the AP extra parameters enter no constraint, and were left out.")
    count = len(orders[0])
    unscaled = [distinct[positions[f"K{k + 1}"]] for k in range(sizes["K"] * matrices.frees_standard_phi)]
    if unscaled:
        notes.warn("free-variances", "PH=ST,FR frees the variances too, as in LISREL. For variances of 1, write PH=ST.")
    predictors = sizes["X"] * ("K" in plain)
    return Structure(distinct[:count], distinct[count:], orders, entries, has_means, predictors, tuple(unscaled))
