import json
from dataclasses import replace
from unittest.mock import Mock
from xml.etree import ElementTree

import pytest
from report_tasks import GRAMMAR, ROWS, model_of, small_task

from cpg import limits
from cpg_data.execution.workers import Workers
from cpg_data.scoring import sweep as sweeping
from cpg_data.scoring.evaluate import evaluate
from cpg_data.scoring.sweep import Run, plan, sweep
from cpg_data.selection.subset import select

RUNS = plan({"new-types": [None], "random": [1, 12]}, ["exact"], 2)


def test_seeds_are_repeated_only_where_they_matter():
    runs = plan({"teach": [None], "random": [5, 5]}, ["exact", "gumbel"], 3)
    assert [run for run in runs if run[::2] == ("teach", "exact")] == [
        Run("teach", None, "exact", 0)
    ]
    assert len(runs) == 1 + 3 * 3


def test_each_run_scores_what_eval_would(tmp_path):
    task, space = small_task(tmp_path, train=ROWS)
    outcomes, _ = sweep(task, space, RUNS, "test")
    for outcome in outcomes:
        strategy, size, _, seed = outcome.run
        rows = select(task, space, strategy, size=size, seed=seed).examples
        report = evaluate(task, space, model_of(task, rows))
        assert (outcome.examples, outcome.accuracy) == (len(rows), report.accuracy("test"))
    assert len({outcome.accuracy for outcome in outcomes}) > 1


def test_an_interrupted_sweep_goes_on_and_redoes_a_torn_record(tmp_path, monkeypatch):
    task, space = small_task(tmp_path, train=ROWS)
    run = sweeping._run

    def interrupted(shared, each):
        if each == RUNS[3]:
            raise KeyboardInterrupt
        return run(shared, each)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(sweeping, "_run", interrupted)
        sweep(task, space, RUNS, "test")
    outcomes, kept = sweep(task, space, RUNS, "test")
    assert kept == 3
    torn, edited, *_ = (space.folder(task) / "sweep").iterdir()
    torn.write_text(torn.read_text()[:30])
    edited.write_text(edited.read_text().replace('"right": ', '"right": 1'))
    assert sweep(task, space, RUNS, "test") == (outcomes, 3)


@pytest.mark.parametrize(
    "change",
    [{"test": ROWS[1:]}, {"train": ROWS[1:]}, {"grammar": GRAMMAR.replace("very", "so")}],
)
def test_no_result_outlives_what_it_came_from(tmp_path, change):
    sweep(*small_task(tmp_path, train=ROWS), RUNS[:1], "test")
    assert sweep(*small_task(tmp_path, train=ROWS), RUNS[:1], "test")[1] == 1
    assert sweep(*small_task(tmp_path, **{"train": ROWS} | change), RUNS[:1], "test")[1] == 0


def test_processes_give_the_same_outcomes(tmp_path):
    task, space = small_task(tmp_path, train=ROWS)
    elsewhere = replace(space, root=tmp_path / "other", workers=Workers(jobs=2))
    assert sweep(task, elsewhere, RUNS, "test") == sweep(task, space, RUNS, "test")


def test_a_cluster_gives_the_same_sweep(tmp_path, sh, cluster):
    small_task(tmp_path, train=ROWS)
    command = "cpg sweep small --strategies new-types,random --sizes own,random:3 --seeds 3 --json"
    remote = sh(f"{command} --scheduler {cluster.scheduler_address}")
    assert cluster.scheduler.n_tasks >= 7
    local = sh(f"rm -r derived && {command} --jobs 1")
    assert json.loads(remote.stdout) == json.loads(local.stdout)


def test_a_run_that_learns_nothing_scores_nothing(tmp_path):
    task, space = small_task(tmp_path, train=[*ROWS[:12], ("walk", "RUN")])
    ((outcome,), _) = sweep(task, space, [Run("all", None, "exact", 0)], "test")
    assert (outcome.accuracy, bool(outcome.error)) == (0, True)


def test_the_command_tabulates_and_plots(tmp_path, sh):
    small_task(tmp_path, train=ROWS)
    command = "cpg sweep small --strategies new-types,random --sizes own,random:40 --seeds 2"
    summary = json.loads(sh(f"{command} --json").stdout)["summary"]
    assert [(row["strategy"], row["runs"]) for row in summary] == [
        ("new-types", 1),
        ("random", 2),
        ("random", 2),
    ]
    assert (summary[-1]["examples"], summary[-1]["perfect"]) == (40, 2)
    assert "random" in ElementTree.parse(tmp_path / "derived/small/sweep.svg").getroot().itertext()
    assert "5 kept from an earlier sweep" in sh(f"{command} --out t.md").stderr
    assert "| random | exact | 40 | 2 | 2 | 100.0 |" in (tmp_path / "t.md").read_text()
    assert "--sizes takes numbers" in sh("cpg sweep small --sizes 0", 1).stderr


@pytest.mark.parametrize("seconds", [None, limits.SEARCH_SECONDS])
def test_induction_gets_just_the_time_limit_that_was_given(tmp_path, monkeypatch, seconds):
    task, space = small_task(tmp_path)
    monkeypatch.setattr("cpg_data.training.recipe.induce", induce := Mock())
    induce.return_value = model_of(task)
    sweep(task, space, [Run("all", None, "auto", 0)], "test", seconds)
    assert induce.call_args.kwargs.get("time_limit") == seconds
