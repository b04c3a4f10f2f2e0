"""AEER in the kernels: each sample's part, which is its weighted 1/c, and a part from N."""

from designopt.core.algebra.field import inverse_size
from designopt.core.compiler.jit import inline, inner
from designopt.core.state.chain import Chain
from designopt.model.arrays import Floats


@inline
def sample_part(chain: Chain, sample: int, values: Floats) -> float:
    field, weights, part = chain.blocks[sample].field, chain.ground.weights, 0.0
    for scenario in range(len(values)):
        part += weights[scenario, sample] * inverse_size(field, scenario, values[scenario])
    return part


@inline
def size_part(chain: Chain) -> float:
    """What estimating the covariance adds."""
    ground, weight = chain.ground, 0.0
    for scenario in range(len(ground.weights)):
        weight += ground.weights[scenario, ground.samples]
    freedom = chain.ledger.total.observations + len(ground.existing) - ground.samples
    return weight / max(freedom, 0.5)


@inline
def revalue(chain: Chain, sample: int) -> None:
    chain.part[sample] = sample_part(chain, sample, chain.blocks[sample].value)


@inner
def total_up(chain: Chain) -> None:
    """Bring the chain's AEER and faults up to date with its parts and its ledger."""
    state, parts = chain.state, 0.0
    for part in chain.part:
        parts += part
    state.parts, state.aeer = parts, parts + size_part(chain)
    state.faults = chain.ledger.total.faults


@inner
def measure_slopes(chain: Chain) -> None:
    """How fast AEER falls with each sample's value in each scenario."""
    for sample in range(chain.ground.samples):
        block = chain.blocks[sample]
        for scenario in range(len(block.value)):
            weight = chain.ground.weights[scenario, sample] / block.field.scale[scenario]
            chain.slope[sample, scenario] = weight / (block.value[scenario] + 1e-9) ** 2


@inner
def loss(chain: Chain, sample: int, slot: int) -> float:
    """What dropping an observation loses, by those slopes."""
    block, total = chain.blocks[sample], 0.0
    for scenario in range(len(block.value)):
        weight, pivot = block.inside.weight[scenario, slot], block.inverse[scenario, slot, slot]
        total += chain.slope[sample, scenario] * weight * weight / pivot
    return total


@inner
def measure_loss(chain: Chain) -> None:
    """Set the state's `typical_loss`, from the observations in play."""
    measure_slopes(chain)
    total, count = 0.0, 0
    for sample in range(chain.ground.samples):
        for slot in range(chain.blocks[sample].count.held):
            total, count = total + loss(chain, sample, slot), count + 1
    chain.state.typical_loss = max(total / max(count, 1) / chain.state.aeer, 1e-12)
