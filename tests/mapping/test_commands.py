import json

import pandas as pd
import pytest
import tomli_w
from typer.testing import CliRunner

import designopt
from designopt.cli import app
from tests.mapping import ground


def run(line):
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_from_the_laboratorys_sheet_to_an_assessed_map(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells, keys, problem = ground.image()[1], ground.keys(), ground.problem()
    cells.to_csv("cells.csv", index=False)
    keys["sites"]["file"] = "cells.csv"
    (tmp_path / "problem.toml").write_text(tomli_w.dumps(keys))
    designopt.write_design(problem, design := ground.design(problem), "design.csv")
    results = ground.results(problem, design)[:0:-1]
    results.to_csv("lab.csv", index=False)

    line = "train problem.toml design.csv lab.csv --out model.json"
    figures = json.loads(run(f"{line} --table joined.csv --json"))
    assert (figures["n"], figures["lost"]) == ([3, 4, 4], ["001"])
    assert figures["means"][1] == pytest.approx(designopt.train(problem, design, results).means[1])
    assert len(pd.read_csv("joined.csv")) == 11
    with pytest.raises(designopt.DesignoptError, match=r"a \.csv file of its own"):
        run(f"{line} --table model.json --overwrite")
    assert "Lost, with no result (1): 001." in run(f"{line} --overwrite")

    assert "Drew 30 sites" in run(
        "holdout problem.toml --size 30 --avoid design.csv --to drawn.csv"
    )
    drawn = pd.read_csv("drawn.csv", dtype={"site": str})
    assert not set(drawn.site) & {"001", *results.site}
    drawn.merge(cells).rename(columns={"cover": "truth"}).to_csv("found.csv", index=False)
    counts = json.loads(run("classify model.json found.csv --to checked.csv --json"))["counts"]
    assert counts == drawn.stratum.value_counts().to_dict()

    figures = json.loads(run("accuracy checked.csv --json"))
    assert (figures["overall"], figures["overall_se"]) == (1, 0)
    assert figures["classes"]["bog"]["share"] == pytest.approx(16 / 108)
    assert "Overall accuracy 100.0%" in run("accuracy checked.csv")
