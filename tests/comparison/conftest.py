import pytest

from designopt import solve
from designopt.comparison.conventional.kinds import KINDS
from designopt.search.tuning import TUNING


@pytest.fixture(scope="module", autouse=True)
def counted_work():
    """Turn each search's seconds into counted work, so that busy cores change no result."""

    def search(problem, *, time_limit, jobs, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(TUNING, "usual_work", (time_limit * TUNING.work_a_second / 2,) * 2)
            return solve(problem, jobs=1, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("designopt.comparison.ladder.solve", search)
        yield


@pytest.fixture
def only_grts(monkeypatch):
    monkeypatch.setattr("designopt.comparison.comparing.KINDS", {"GRTS": KINDS["GRTS"]})
