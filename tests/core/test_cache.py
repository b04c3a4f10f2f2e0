import os
import subprocess
import sys

import pytest

SCRIPT = """
import numpy as np
from designopt.core.state.nearby import _fill, index_sites
index_sites(np.eye(3), np.ones(3, bool))
print(sum(_fill.stats.cache_hits.values()))
"""


def hits(folder):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    return int(subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment))


def overwritten(data):
    return data[: len(data) // 2] + b"\xa5" * 64 + data[len(data) // 2 + 64 :]


@pytest.mark.parametrize(("files", "damage"), [("*.nbi", lambda _: b""), ("*.nbc", overwritten)])
def test_a_damaged_cache_is_compiled_again_and_then_serves(files, damage, tmp_path):
    assert hits(tmp_path) == 0
    for path in tmp_path.rglob(files):
        path.write_bytes(damage(path.read_bytes()))
    assert [hits(tmp_path), hits(tmp_path)] == [0, 1]
