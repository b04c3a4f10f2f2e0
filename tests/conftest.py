import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of reference problems and real data beside the checkout, where there is one."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "referee.py").exists():
        pytest.skip("no ../shared folder beside the checkout")
    return folder


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """A shell starts background jobs with SIGINT ignored, which tests of Ctrl-C would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
