"""Runs benchmarks and prints them as a table, the widest gap to its target first.

python benchmarks/run.py [NAME...] [--scale 10]
"""

import argparse
import importlib
import sys
from pathlib import Path

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(NAMES)}; all by default")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of each input")
    arguments = parser.parse_args()
    results = []
    for name in arguments.names or NAMES:
        for comparison in importlib.import_module(f"bench_{name}").run(arguments.scale):
            print(comparison, file=sys.stderr, flush=True)
            results.append(comparison)
    print("| job | assay | peer | peer ÷ assay | target | note |\n|---|---|---|---|---|---|")
    print(*sorted(results, key=lambda comparison: -comparison.gap), sep="\n")
