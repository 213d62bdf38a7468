"""Public tables, in the forms that the forest's peers take."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

WEKA = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
ATTRIBUTE = re.compile(r"(?im)^\s*@attribute\s+('[^']*'|\S+)\s*(\{|[a-z]+)")


def read(file: Path) -> Any:
    """A dense table, whose nominal columns are categories. In a CSV file, only the class is."""
    if file.suffix == ".csv":
        table = pd.read_csv(file)
        return table.astype({table.columns[-1]: "category"})
    header, rows = re.split(r"(?im)^@data", file.read_text(errors="replace"))
    lines = [line for line in rows.splitlines() if line.strip() and not line.startswith("%")]
    cells = [re.findall(r"'[^']*'|[^,\s]+", line) for line in lines]
    columns = {}
    for place, (name, kind) in enumerate(ATTRIBUTE.findall(header)):
        column = pd.Series([None if row[place] == "?" else row[place] for row in cells])
        kinds = {"{": "category", "string": "category", "date": str}
        columns[name.strip("'")] = column.astype(kinds.get(kind.lower(), float))
    return pd.DataFrame(columns)


def one_hot(attributes: Any) -> Any:
    """A column for each label. A blank label has none of them, and a blank number stays NaN."""
    return np.ascontiguousarray(pd.get_dummies(attributes).to_numpy(float))


def write_arff(table: Any, file: Path) -> None:
    """Columns and labels are numbered, so that nothing needs quotes."""
    header, columns = "@relation table\n", []
    for place, (_, column) in enumerate(table.items()):
        kind = "numeric"
        if column.dtype == "category":
            codes = range(max(len(column.cat.categories), 1))
            kind = "{" + ",".join(map(str, codes)) + "}"
            column = column.cat.codes.astype("Int64").replace(-1, pd.NA)
        header += f"@attribute x{place} {kind}\n"
        columns.append(column)
    rows = pd.concat(columns, axis=1).to_csv(index=False, header=False, na_rep="?")
    file.write_text(f"{header}@data\n{rows}")


def weka(program: str, *arguments: object) -> str:
    """What one of the Java programs beside this file prints."""
    source = Path(__file__).with_name(program)
    command = [str(word) for word in ("java", "-Xmx8g", "-cp", WEKA, source, *arguments)]
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
