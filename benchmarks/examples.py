"""Run `compare` on every shipped example, and draw the paper example's pictures.

    python -m benchmarks.examples [NAME ...]

The map and the comparison chart that the README shows go to outputs/paper/.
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
            designopt.save_chart(comparison, PICTURES / "comparison.png")


if __name__ == "__main__":
    main()
