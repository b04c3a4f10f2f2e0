import pytest

from designopt.search.tuning import TUNING


@pytest.fixture
def little_work(monkeypatch):
    """Shorten a search with no time limit. It counts work, so busy cores do not change it."""
    return lambda seconds: monkeypatch.setattr(
        TUNING, "usual_work", (seconds * TUNING.work_a_second,) * 2
    )
