import itertools
from random import Random

import pytest

import cpg
import cpg_data
from cpg_data.selection import pool as pools
from cpg_data.selection.subset import choose
from cpg_data.splits.parts import Derivations
from cpg_data.tasks.schema import STRATEGIES
from cpg_data.tasks.sources import Rows
from cpg_data.tasks.task import given_task, load_task
from cpg_data.workspace.workspace import Workspace


class Unreadable:
    def identify(self, raw):
        raise AssertionError("Selection must read the training split alone.")


def pool_of(rows, root):
    scan = load_task("scan")
    train = Rows(tuple(cpg.Example(*row[:2], line=n) for n, row in enumerate(rows, 1)))
    task = given_task("t", scan.grammar, scan.semantics, {"train": train, "test": Unreadable()})
    return pools.Pool(task, Workspace(root))


@pytest.fixture(scope="module")
def commands():
    scan = load_task("scan")
    return list(scan.splits["train"].rows(None))


@pytest.fixture(scope="module")
def pool(commands, tmp_path_factory):
    rows = Random(0).sample(commands, 300) + [row for row in commands if len(row.input) < 19]
    return pool_of(rows + [("jump", "I_JUMP")] * 1467, tmp_path_factory.mktemp("pool"))


def types_of(pool, sentence):
    words, derivation, _ = pool.describer.parser.parse(sentence)
    return set(pool.describer.types(pool.describer.shape(derivation), words))


@pytest.mark.parametrize("strategy", [name for name in STRATEGIES if name != "no-grammar"])
def test_every_strategy_gives_distinct_training_rows_and_says_what_they_add(pool, strategy):
    subset = choose(pool, strategy)
    assert set(subset) <= set(pool.split.examples())
    assert len({row.input for row in subset}) == len(subset)
    added = [name for adds in subset.adds for name in adds]
    assert sorted([*added, *subset.uncovered]) == sorted(pool.split.record["types"])
    assert not subset.uncovered or strategy == "random"
    assert subset == type(subset).from_dict(subset.to_dict())
    assert strategy == "teach" or subset == choose(pool, strategy)


@pytest.mark.parametrize("strategy", ["new-types", "min-cover", "random"])
@pytest.mark.parametrize("size", [2, 30])
def test_a_size_is_met_exactly(pool, strategy, size):
    assert len({row.input for row in choose(pool, strategy, size=size)}) == size


def test_a_budget_goes_to_new_rule_pairs_first(pool):
    def pairs(subset):
        measure = Derivations(pool.describer)
        return len({pair for row in subset for pair in measure.parts(row).compounds})

    filled = choose(pool, "new-types", size=24)
    assert set(choose(pool, "new-types")) < set(filled)
    assert pairs(filled) > max(pairs(choose(pool, "random", size=14, seed=s)) for s in range(5))


def test_seeds_give_different_random_rows(pool):
    assert choose(pool, "random", seed=1) != choose(pool, "random", seed=2)


def test_rows_for_a_query_cover_it_and_leave_it_out(pool):
    query = max(pool.sample, key=lambda row: row.length).example.input
    subset = choose(pool, "new-types", query=query)
    assert types_of(pool, query) <= set().union(*(types_of(pool, row.input) for row in subset))
    assert query not in [row.input for row in subset]
    assert len(subset) < len(choose(pool, "new-types", query=query, size=12)) == 12


@pytest.mark.parametrize("seed", range(8))
def test_min_cover_against_every_subset(commands, tmp_path, monkeypatch, seed):
    monkeypatch.setattr("cpg_data.selection.covers._SETS_AT_ONCE", 1000 * (seed % 2))
    rows = Random(seed).sample(commands, 13)
    pool = pool_of(rows, tmp_path)
    sets = [types_of(pool, row.input) for row in rows]
    fewest = next(
        size
        for size in itertools.count(1)
        for some in itertools.combinations(sets, size)
        if set().union(*some) == set().union(*sets)
    )
    subset = choose(pool, "min-cover")
    assert len(subset) == subset.lower_bound == fewest
    assert subset.cover_is_smallest


def test_small_frames_give_the_same_subsets(commands, tmp_path, monkeypatch):
    rows = Random(1).sample(commands, 400)
    strategies = "new-types", "new-parses", "random"
    whole = [choose(pool_of(rows, tmp_path), strategy) for strategy in strategies]
    monkeypatch.setattr("cpg_data.io.parquet.ROWS_A_FRAME", 37)
    assert [choose(pool_of(rows, tmp_path), strategy) for strategy in strategies] == whole


def test_teach_reproduces_rows_outside_its_sample(commands, tmp_path, monkeypatch):
    monkeypatch.setattr("cpg_data.selection.teach.TRIES", 2)
    for module in "pool", "teach":
        monkeypatch.setattr(f"cpg_data.selection.{module}.SAMPLE_ROWS", 20)
    monkeypatch.setattr(pools, "_SHORTEST_A_TYPE", 1)
    rows = Random(2).sample(commands, 2000)
    pool = pool_of(rows, tmp_path)
    subset = choose(pool, "teach")
    model = cpg.learn(pool.describer.grammar, subset, semantics=pool.describer.semantics)
    assert [model.translate(row.input) for row in rows] == [row.output for row in rows]
    assert subset.lower_bound <= len(subset) < 20


def test_teach_keeps_the_rows_that_show_a_precedence():
    grammar = cpg.parse_grammar('e: e OP e | INT\nOP: "plus" | "times"\n%import common.INT')

    def postfix(words):
        for word in "plus", "times":
            if word in words:
                at = len(words) - 1 - words[::-1].index(word)
                return f"{postfix(words[:at])} {postfix(words[at + 1 :])} {word.upper()}"
        return words[0]

    sums = [
        ["1", *(word for n, op in enumerate(ops, 2) for word in (op, str(n)))]
        for count in range(5)
        for ops in itertools.product(["plus", "times"], repeat=count)
    ]
    rows = [(" ".join(words), postfix(words)) for words in sums]
    subset = cpg_data.select(rows, "teach", grammar=grammar)
    model = cpg.learn(grammar, subset)
    assert [(text, model.translate(text)) for text, _ in rows] == rows
    assert len(subset) < 8


def test_teach_names_wrong_labels(tmp_path):
    rows = [("walk", "W"), ("walk twice", "W W"), ("run", "R"), ("run twice", "R")]
    with pytest.raises(cpg.LearningError, match="line 4"):
        choose(pool_of(rows, tmp_path), "teach")


def test_a_cover_that_is_hard_to_prove_ends_and_says_so(sh, tmp_path):
    rng, words = Random(0), [f"w{number}" for number in range(150)]
    sentences = [" ".join(rng.sample(words, 8)) for _ in range(1000)]
    (tmp_path / "train.tsv").write_text("".join(f"{s}\t{s.upper()}\n" for s in sentences))
    listed = " | ".join(f'"{word}"' for word in words)
    (tmp_path / "grammar.lark").write_text(f"s: WORD | WORD s\nWORD: {listed}")
    (tmp_path / "task.toml").write_text('splits = { train = "train.tsv" }')
    assert "not proved smallest" in sh("cpg-data fewshot . --strategy min-cover --out a.tsv").stdout
    chosen = [line.split("\t")[0] for line in (tmp_path / "a.tsv").read_text().splitlines()]
    assert set(" ".join(chosen).split()) == set(words)
    assert len(chosen) <= 27
