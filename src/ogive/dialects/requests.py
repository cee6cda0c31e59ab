"""The options of LISREL's OU command, which SIMPLIS takes too: the method, and what to print and save."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ogive.dialects.parsing import number, unsupported
from ogive.dialects.script import Option, Script
from ogive.errors import Place, SpecError
from ogive.ir.analysis import Output

METHODS = {"ML": "ml", "GL": "gls", "UL": "uls", "WL": "wls", "DW": "dwls"}
_SAVED = "LY LX BE GA PH PS TE TD TH TY TX AL KA MA SI RM EC PV SV TV GF".split()  # noqa: SIM905
_PRINTED = {
    "RS": ("residuals",),
    "MI": ("modifications",),
    "EF": ("lisrel effects",),
    "SS": ("lisrel standardized",),
    "SC": ("lisrel standardized", "lisrel completely standardized"),
    "MR": ("lisrel covariances",),
    "VA": ("lisrel covariances",),
    "FS": ("lisrel scores",),
    "PC": ("lisrel correlations",),
    "SE": (),
    "TV": (),
}
_IGNORED = "ND IT EP AD NS SO TM WP TO XM XI XO XA XT PT FD SL NP DF FT".split()  # noqa: SIM905
_TAKE_VALUES = ("ND", "IT", "EP", "AD", "TM", "SL")
_RIDGE = 0.001
_REFUSED = {
    "AM": "Automatic model modification",
    "IV": "Estimation by instrumental variables",
    "TS": "Two-stage least squares",
}


@dataclass
class Requests:
    estimator: str | None = None
    place: Place | None = None
    ridge: float = 0.0
    reports: list[str] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)

    def choose(self, method: str, place: Place) -> None:
        if method in _REFUSED:
            raise unsupported(_REFUSED[method], place, "Use ML, GLS, ULS, WLS or DWLS.")
        if self.estimator not in (None, METHODS[method]):
            raise SpecError("An earlier line names another method.", "Use one method for all groups.", place)
        self.estimator, self.place = METHODS[method], place

    def read(self, options: Iterable[Option], script: Script, group: int) -> None:
        lacks_value = False
        for option in options:
            key = option.key
            is_value = lacks_value and (key == "OF" or not key[0].isalpha())  # As in AD OFF, or IT 200.
            lacks_value = key in _TAKE_VALUES and option.value is None
            if is_value:
                continue
            if key == "RO":
                self.ridge = self.ridge or _RIDGE
            elif key == "RC":
                self.ridge = number(option.text, option.place)
                if self.ridge < 0:
                    raise SpecError("The ridge constant is below 0.", "Give one such as 0.001.", option.place)
            elif key == "ME" or key in METHODS:
                self.choose(option.choice([*METHODS, "IV", "TS"]) if key == "ME" else key, option.place)
            elif key in _SAVED and option.value is not None:
                output = script.workspace.output(key, option.text, option.place, script.notes.remarks, group)
                self.outputs.append(output)
            elif key in _REFUSED:
                raise unsupported(f"{_REFUSED[key]} ({key})", option.place)
            elif key == "AL":
                self.reports += [report for reports in _PRINTED.values() for report in reports]
            elif key in _PRINTED and option.value is None:
                self.reports += _PRINTED[key]
            elif key in _IGNORED or key == "PD":
                script.notes.ignored.append(key)
            else:
                remedy = "The migration guide lists the options. One that saves a matrix needs =FILE."
                raise SpecError(f"There is no output option {option.word[:40]}.", remedy, option.place)
