"""What a problem's figures are for and what they rest on, in plain words."""

from designopt.model.problem import Problem


def purpose(problem: Problem) -> str:
    """One line on what a design is for."""
    if not problem.here:
        return (
            "The design is for classifying cases far from the sampled ground and times, "
            "not for mapping that ground."
        )
    target = problem.target
    own_ground = target.within is None and target.xy is None
    ground = "the ground that it samples" if own_ground else "the target zone"
    if target.times is not None:
        first, last = problem.times.labels(target.times[[0, -1]])
        span = f", at time {first}" if first == last else f", from {first} to {last}"
    else:
        span = ", over the campaign's times" if len(problem.times) > 1 else ""
    return f"The design is for mapping {ground}{span}."


def assumptions(problem: Problem) -> str:
    """What the figures take for granted, beyond the model itself."""
    if problem.here:
        return (
            "These figures assume that the means and the spread are those among the cases to be "
            "classified, and that the samples are independent of each other."
        )
    return (
        "These figures assume that the point to be classified is independent of the training data, "
        "and that the samples are independent of each other."
    )
