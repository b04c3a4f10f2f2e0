import pytest

from designopt.search import methods


@pytest.fixture
def little_work(monkeypatch):
    """Shorten a search with no time limit. It counts work, so busy cores do not change it."""
    return lambda seconds: monkeypatch.setattr(methods, "usual_seconds", lambda _: seconds)
