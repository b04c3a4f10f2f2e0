"""Run `compare` on every shipped example, and draw the paper example's map.

    python -m benchmarks.examples [NAME ...]

The map that the README shows goes to outputs/paper/.
"""

import sys

import designopt
from benchmarks import measure
from designopt.files.problem.loading import example_names
from designopt.report.findings import comparison_findings

PICTURES = measure.ROOT / "outputs" / "paper"


def main():
    measure.warm_up()
    for name in sys.argv[1:] or example_names():
        seconds, comparison = measure.timed(designopt.compare, designopt.load_example(name))
        print(f"{name}: {seconds:.1f} s\n{comparison_findings(comparison)}\n")
        if name == "paper":
            designopt.save_map(comparison.entries[0].evaluation, PICTURES / "map.png")


if __name__ == "__main__":
    main()
