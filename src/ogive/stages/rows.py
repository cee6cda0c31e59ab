"""A table of the result, kept by columns until someone asks for its rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np


class Rows(dict[str, Any]):
    """Each column is a list or an array."""

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        if len(parts) < 2:
            return parts[0] if parts else cls()
        return cls(
            (name, np.concatenate([part[name] for part in parts]))
            if isinstance(column, np.ndarray)
            else (name, [cell for part in parts for cell in part[name]])
            for name, column in parts[0].items()
        )
