"""Times ours beside the peers, and prints the tables of docs/performance.md.

    python benches/compare.py [--data FOLDER] [PART]...

FOLDER holds the public graphs and tables. Without it, the rows that need them are left out.
"""

import argparse
import os
from functools import partial
from pathlib import Path

import torch
from files import files
from forest import forests
from games import games
from graph import graphs
from other_crate import outside
from regroup import groups
from runs import memory, runs
from updates import actions, updates

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("parts", nargs="*", metavar="PART")
    options = parser.parse_args()
    plain = (updates, actions, runs, games, files, memory, outside, groups)
    parts = {part.__name__: partial(part) for part in plain}
    parts |= {part.__name__: partial(part, options.data) for part in (graphs, forests)}
    if unknown := set(options.parts) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}, not {', '.join(unknown)}")
    torch.set_num_threads(os.cpu_count() or 1)
    torch.set_flush_denormal(True)
    for name in options.parts or parts:
        parts[name]()
