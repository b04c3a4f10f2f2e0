"""A design that a search has found, with its plan."""

import base64
import zlib
from typing import Any, NamedTuple

import numpy as np

from designopt.search.draft import Draft
from designopt.search.plans.structure import Plan


class Finding(NamedTuple):
    plan: Plan
    draft: Draft

    def as_record(self) -> dict[str, Any]:
        """As a study holds it."""
        rows = base64.b64encode(zlib.compress(self.draft.rows.astype("<i4").tobytes())).decode()
        figures = {"sizes": self.draft.sizes.tolist(), "cost": self.draft.cost}
        return {
            "visits": list(self.plan.visits),
            "occasions": self.plan.occasions,
            "rows": rows,
        } | figures

    @classmethod
    def from_record(cls, saved: dict[str, Any]) -> "Finding":
        rows = np.frombuffer(zlib.decompress(base64.b64decode(saved["rows"])), "<i4").reshape(-1, 3)
        draft = Draft(rows.astype(np.int64), np.array(saved["sizes"]), saved["cost"])
        return cls(Plan(tuple(saved["visits"]), saved["occasions"]), draft)
