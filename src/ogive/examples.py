"""The example specs that ship with Ogive, for a user who has no checkout."""

import re
from pathlib import Path

from ogive.errors import DataError
from ogive.files import shipped, write_text


def example_titles() -> dict[str, str]:
    texts = {path.stem: path.read_text("utf-8") for path in sorted(shipped("specs").glob("*.ogive"))}
    return {name: "".join(re.findall(r"^title +(.*)", text, re.MULTILINE)) for name, text in texts.items()}


def copy_example(name: str, folder: Path) -> list[Path]:
    """The spec first, then the files that it reads. A file of the user's is never replaced."""
    spec = shipped("specs") / f"{name}.ogive"
    named = dict.fromkeys(re.findall(r'"([^"\n]+)"', spec.read_text("utf-8")))
    sources = [spec, *(spec.parent / each for each in named if (spec.parent / each).is_file())]
    for source in sources:
        target = folder / source.name
        if target.exists() and target.read_text("utf-8", "replace") != source.read_text("utf-8"):
            raise DataError(
                f"{target} is already there, and differs.", f"Name another folder: ogive example {name} FOLDER"
            )
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        write_text(folder / source.name, source.read_text("utf-8"))
    return [folder / source.name for source in sources]
