"""designopt simulate"""

from typing import Annotated

import typer

from designopt.cli import output


def simulate(
    problem: output.ProblemFile = None,
    design: output.DesignFile = None,
    example: output.Example = None,
    draws: Annotated[
        int | None,
        typer.Option(help="Campaigns to simulate; by default 1,000 to 100,000, to suit the size."),
    ] = None,
    seed: output.Seed = 0,
    as_json: output.Json = False,
) -> None:
    """Check a design's error by simulating whole campaigns."""
    import designopt
    from designopt.report.words import simulation_summary

    inputs = output.open_design(problem, design, example)
    simulation = designopt.simulate(*inputs, draws=draws, seed=seed)
    if as_json:
        output.print_json(simulation.as_dict())
    else:
        output.print_text(simulation_summary(simulation))
