"""Write the other programs' figures again. It needs Rscript on the PATH, with lavaan, semTools, mirt and jsonlite.

python tests/reference/regenerate.py [lavaan] [mirt]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

HERE = Path(__file__).parent

for program in sys.argv[1:] or [path.stem for path in HERE.glob("*.R")]:
    with tempfile.TemporaryDirectory() as folder:
        cases = Path(folder, "cases.json")
        cases.write_text(json.dumps(yaml.safe_load((HERE / f"{program}.yaml").read_text())))
        command = ["Rscript", HERE / f"{program}.R", HERE.parents[1] / "specs", cases]
        figures = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    lines = [f"{json.dumps(name)}: {json.dumps(own)}" for name, own in figures.pop("cases").items()]
    rest = json.dumps(figures)[1:-1]
    (HERE / f"{program}.json").write_text(f'{{{rest},\n"cases": {{\n' + ",\n".join(lines) + "\n}}\n")
