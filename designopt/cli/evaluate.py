"""designopt evaluate"""

from designopt.cli import output


def evaluate(
    problem: output.ProblemFile = None,
    design: output.DesignFile = None,
    example: output.Example = None,
    as_json: output.Json = False,
) -> None:
    """Score a design, and list each rule that it breaks."""
    import designopt

    evaluation = designopt.evaluate(*output.open_design(problem, design, example))
    if as_json:
        output.print_json(evaluation.as_dict())
    else:
        output.print_summary(evaluation)
