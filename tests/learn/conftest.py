import sys
from pathlib import Path

import pytest

from cpg_data.tasks.task import load_task
from cpg_data.workspace.build import build

# The generated tasks are shared with the benchmarks.
sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))

FOURTEEN = (
    "walk, look, run, jump, turn left, walk right, run twice, look thrice, turn opposite right, "
    "turn around left, jump opposite left, look around right, walk and run, look after jump"
)


@pytest.fixture(scope="session")
def scan():
    return load_task("scan")


@pytest.fixture(scope="session")
def labels(scan):
    """Every SCAN command, with its actions."""
    rows = (row for split in scan.splits.values() for row in split.rows(None))
    return {row[0]: row[1] for row in rows}


@pytest.fixture(scope="session")
def some_labels(labels):
    return list(labels.items())[::70]


@pytest.fixture(scope="session")
def fourteen(labels):
    return [(sentence, labels[sentence]) for sentence in FOURTEEN.split(", ")]


@pytest.fixture(scope="session")
def cogs_rows(space):
    return list(build(load_task("cogs"), space, ["train"])["train"].examples("parsed"))
