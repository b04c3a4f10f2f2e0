"""Run `compare` on every shipped example, and draw the paper example's pictures.

    python benchmarks/examples.py

The map and the comparison chart that the README shows go to outputs/paper/.
"""

import time
from importlib.resources import files
from pathlib import Path

import designopt
from designopt.files.problem import load_example
from designopt.report.findings import comparison_findings

PICTURES = Path(__file__).resolve().parents[1] / "outputs" / "paper"


def main():
    designopt.solve(load_example("paper"), time_limit=0.1)  # compiling is no part of the timings
    shipped = (path.name for path in files("designopt.examples").iterdir())
    for name in sorted(name.removesuffix(".toml") for name in shipped if name.endswith(".toml")):
        problem = load_example(name)
        started = time.perf_counter()
        comparison = designopt.compare(problem)
        seconds = time.perf_counter() - started
        print(f"{name}: {seconds:.1f} s\n{comparison_findings(comparison)}\n")
        if name == "paper":
            designopt.save_map(comparison.entries[0].evaluation, PICTURES / "map.png")
            designopt.save_chart(comparison, PICTURES / "comparison.png")


if __name__ == "__main__":
    main()
