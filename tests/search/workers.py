"""Searches in processes of their own, and a view of the study that they share."""

import subprocess
import sys
import time

import optuna
from optuna.trial import TrialState

from designopt.study.storage import NAME, open_storage

MAIN = "from designopt.cli import main; main()"
COMMAND = sys.executable, "-c", MAIN

# A worker that runs this first stalls in its fourth trial, once the storage has that trial.
STALL = """
import itertools, sys, time
from designopt.search.methods import trials
perform, turns = trials._perform, itertools.count(1)
def stalling(chooser, *given):
    if next(turns) == 4:
        chooser.session.study._tasks.put(lambda: print("stalled", file=sys.stderr, flush=True))
        time.sleep(600)
    perform(chooser, *given)
trials._perform = stalling
"""


def launch(*words, first="", **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    line = [sys.executable, "-c", first + MAIN, "search", *map(str, words)]
    return subprocess.Popen(line, **pipes | options)


def wait_until(condition, *processes):
    deadline = time.monotonic() + 200  # long enough to compile
    while not condition():
        for process in processes:
            assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def stored_trials(location):
    return optuna.load_study(study_name=NAME, storage=open_storage(location)).trials


def finished(trials):
    return [t for t in trials if t.params and t.state in (TrialState.COMPLETE, TrialState.PRUNED)]


def least_value(trials):
    return min(trial.value for trial in trials if trial.value is not None)
