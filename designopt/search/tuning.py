"""Every value by which the search was tuned.

Effort is in the kernels' units of work, which are the same on every machine, or in sweeps: one
move for each observation. A heat is a temperature, as a share of what dropping a typical
observation loses.
"""

from dataclasses import dataclass


@dataclass
class Tuning:
    # Work
    work_a_second: float = 4.5e8  # until a search under a time limit has measured its own pace
    usual_work: tuple[float, float] = 9e8, 2.7e9  # the least and the most, with no time limit
    usual_size: int = 2400  # observations, past which the most grows in step
    call_work: float = 2.5e4  # Python's, around a batch
    run_work: float = 2.5e6  # Python's, around a run
    batch_work: tuple[float, float] = 2e5, 9e6  # short enough that a stop is soon seen
    repair_work: float = 1.5e7  # on a design that breaks a count
    longest_run: float = 5e10  # what a killed search can lose

    # Runs
    brief_sweeps: float = 150  # enough to rank a plan
    full_sweeps: float = 3000  # past this, more runs pay better than longer ones ...
    lucky_size: int = 150  # ... up to so many observations; in larger designs luck averages out
    stride: float = 1.25  # by which a neighbouring plan's counts differ
    contenders: int = 4  # the best plans, whose neighbours are tried
    patterned_from: int = 600  # observations, for cases elsewhere
    on_mesh: float = 0.97  # of a start; for cases elsewhere, the edges want the rest
    date_slack: float = 0.1  # of the budget, that a start may spend on dearer dates than it must
    nearly_a_panel: float = 0.6  # the share of the occasions on which sites are visited
    panel_first: float = 0.7  # of a run that goes by way of a panel
    rough_sites: float = 0.12  # of a panel run, before its dates are chosen
    date_sweeps: float = 800
    before_routing: float = 0.75  # of a run with travel
    routing_work: float = 90  # for each pair of stops

    # Annealing
    hot: float = 0.07
    warm: float = 0.022
    pattern_heat: float = 0.008  # at which a poor pattern melts, and a good one lasts
    reheating: tuple[float, float] = 0.6, 1.8  # times as warm
    cool: float = 0.01
    cold: tuple[float, float] = 0.0005, 0.008
    batches: int = 40  # in a run, each at one temperature
    # Progress from which no move may go over the budget: usually, and in windows under "here"
    firm_from: tuple[float, float] = 0.85, 0.3
    quench_from: float = 0.97
    elasticity: float = 1.2  # at most: the per cent of AEER that one per cent of the budget buys
    stiffness: float = 1.0  # the price of money rises by so many per cent for each one overspent
    chase: tuple[float, float] = 0.01, 0.3  # and drifts by this share in a sweep: soft, firm
    shift_favour: float = 3.0  # small shifts of place do most to settle a design
    site_favour_here: float = 6.0
    date_move_rarity: float = 50.0  # those of whole dates are dear
    merit_kept: float = 0.3  # of the mean merit, which every kind of move has whatever its yield
    merit_memory: float = 0.7  # of its record, from one batch to the next

    # Windows
    always_dense: int = 240  # observations
    never_dense: int = 3000
    dense_sweeps: float = 4000  # with fewer, the cheaper moves in windows win
    window_room: tuple[int, int] = 44, 400  # observations
    window_sites: int = 10  # at least, where sites have many visits
    window_sweeps: tuple[int, int] = 20, 80  # before the next window opens
    window_trace: float = 1e4  # a window sees only part of the trace, so its guard is far stricter
    melting_sweeps: float = 2500  # with fewer, a run starts less hot
    window_cooling: float = 0.5  # times as cold an end, as a large design settles by small steps
    window_stiffening: float = 1.5  # times the root of the size, as money unspent is slow to place
    settling_work: float = 9e7  # by which bringing the weights up to date may pass the limit
    refining_steps: int = 5
    refining_gap: float = 15  # times its own work, between two refinings of the weights
    rounds: int = 50  # of fresh lanes, in a run
    round_work: tuple[float, float] = 1e6, 7e7

    # Tabu search and descent
    most_swaps: int = 200_000  # observations x candidates x scenarios; past this, annealing wins
    tabu_settling: float = 0.12  # of a run
    most_grown: int = 900  # observations; a larger design is scattered, and descends in windows
    growth_tries: int = 400  # additions drawn for each one made
    table_size: int = 100_000  # numbers, so that the tables stay in the processor's cache
    patience: float = 150  # sweeps that must fail before a design counts as settled


TUNING = Tuning()
