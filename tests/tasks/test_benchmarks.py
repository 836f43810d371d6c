"""Each built-in task reaches its target on the official files, by strict match on every row."""

import re
from collections import Counter
from functools import cache, partial

import pytest
from task_helpers import answer, learn

from cpg.grammar.lexicon import format_lexicon
from cpg_data.io.read import read_examples
from cpg_data.selection.subset import select
from cpg_data.tasks.lexicon import derive_lexicon
from cpg_data.tasks.task import TRAIN, load_task
from cpg_data.workspace.build import build


class Benchmark:
    def __init__(self, name, space, files):
        self.task = load_task(name)
        splits = build(self.task, space, files=files)
        self.rows = {name: list(split.examples()) for name, split in splits.items()}
        self.held_out = [row for name, rows in self.rows.items() if name != TRAIN for row in rows]
        self.select = cache(lambda strategy: select(self.task, space, strategy))
        self.learn = partial(learn, self.task)


@pytest.fixture(scope="module")
def benchmark(space, mirror):
    @cache
    def load(name):
        rebuilt = mirror / f"{name.partition('-')[0]}-train-rebuilt.tsv"
        return Benchmark(name, space, {TRAIN: rebuilt} if rebuilt.exists() else None)

    return load


def errors(model, rows):
    """By category, so that a failure prints no row of SLOG's generalization set."""
    assert len(rows) > 0
    return Counter(row.category for row in rows if answer(model, row.input) != row.output)


def relabelled(rows, change):
    return [row._replace(output=change(row.output)) for row in rows]


@pytest.mark.parametrize(
    ("name", "most", "sizes"),
    [
        ("scan-length", 4, {"test": 3920}),
        ("scan-addjump", 5, {"test": 7706}),
        ("scan-mcd3", 6, {"test": 1045}),
        ("cogs", 19, {"dev": 3000, "test": 3000, "gen": 21000}),
        ("cogs-compact", 5, {"dev": 3000, "test": 3000, "gen": 21000}),
        ("cogs-learned", 22, {"dev": 3000, "test": 3000, "gen": 21000}),
        ("cogs-vf", 25, {"dev": 3000, "test": 3000, "gen": 21000}),
        ("pcfg-set", 10, {"test": 9721, "productivity": 11333, "systematicity": 10175}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_few_taught_examples_give_every_row(benchmark, name, most, sizes):
    each = benchmark(name)
    subset = each.select("teach")
    assert subset.lower_bound <= len(subset.examples) <= most
    assert subset.cover_is_smallest
    assert {split: len(rows) for split, rows in each.rows.items() if split != TRAIN} == sizes
    assert errors(each.learn(subset.examples), each.held_out) == {}


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("scan", 7706),
        ("scan-addturnleft", 1208),
        ("scan-simple", 4182),
        ("scan-aroundright", 4476),
        ("scan-mcd1", 1045),
        ("scan-mcd2", 1045),
    ],
)
def test_the_other_splits_of_scan_from_all_their_rows(benchmark, name, size):
    """Teaching each would make the suite too slow, so `make results` does that."""
    each = benchmark(name)
    assert len(each.rows["test"]) == size
    assert errors(each.learn(each.rows[TRAIN]), each.held_out) == {}


def test_recogs_from_examples_that_were_chosen_without_their_labels(benchmark):
    recogs = benchmark("recogs")
    examples = recogs.select("new-types").examples
    assert (len(examples), len(recogs.rows["gen"])) == (22, 21000)
    assert errors(recogs.learn(examples), recogs.held_out) == {}


def test_slog_is_wrong_only_where_another_parse_is_right(benchmark):
    slog = benchmark("slog")
    examples = slog.select("teach").examples
    model = slog.learn(examples)
    assert len(examples) <= 25
    assert errors(model, slog.rows["dev"] + slog.rows["test"]) == {}
    wrong = [row for row in slog.rows["gen"] if answer(model, row.input) != row.output]
    counts = Counter(row.category for row in wrong)
    sizes = Counter(row.category for row in slog.rows["gen"])
    assert sizes == dict.fromkeys(slog.task.settings.categories, 1000)
    assert counts.total() <= 0.005 * sizes.total()
    assert max(counts.values(), default=0) <= 20

    def has_a_right_parse(row):
        parses = model.parser.parses(row.input, 10)
        return row.output in [model.run(parse, row.input.split()) for parse in parses]

    unexplained = [row.line for row in wrong if not has_a_right_parse(row)]
    assert unexplained == []


def test_slog_without_the_rule_from_its_generalization_set(benchmark):
    base, slog = benchmark("slog-base"), benchmark("slog")
    rules = [{(r.head, r.body, r.module) for r in each.task.grammar.rules} for each in (base, slog)]
    assert rules[0] ^ rules[1] == {("asked_vp", ("DATIVE", "gap", "np"), "three_arguments")}
    model = base.learn(slog.select("teach").examples)  # The two have one training split.
    parsed = [row for row in base.rows["gen"] if model.parser.recognise(row.input)]
    right = len(parsed) - errors(model, parsed).total()
    assert right >= 0.968 * len(base.rows["gen"])
    assert len(parsed) < len(base.rows["gen"])


@pytest.mark.parametrize("learner", ["exact", "gumbel"])
def test_colors_from_its_own_examples(benchmark, learner):
    colors = benchmark("colors")
    examples = colors.select(colors.task.strategy).examples
    assert (len(examples), len(colors.held_out)) == (14, 10)
    assert errors(colors.learn(examples, learner=learner), colors.held_out) == {}


def test_new_types_gives_the_published_cogs_examples_in_order(benchmark, mirror):
    published = read_examples(mirror / "IBM/cpg/cogs_data/cogs_train_extreme_few_shot.tsv")
    chosen = benchmark("cogs").select("new-types").examples
    assert [row[:3] for row in chosen] == [row[:3] for row in published]


@pytest.mark.parametrize(
    ("name", "file", "shared"),
    [
        ("scan-length", "length_train", 14),
        ("scan-addjump", "add_jump_0_train_no_jump_oversampling", 13),
    ],
)
def test_new_types_against_the_published_scan_examples(benchmark, mirror, name, file, shared):
    published = read_examples(mirror / f"IBM/cpg/scan_data/SCAN_{file}_extreme_few_shot.txt")
    chosen = benchmark(name).select("new-types").examples
    assert len(chosen) == 14
    assert len({row[:2] for row in chosen} & {row[:2] for row in published}) == shared


def test_new_parses_on_cogs(benchmark):
    assert len(benchmark("cogs").select("new-parses").examples) == 352


@pytest.mark.parametrize(("learner", "seed"), [("exact", 0), ("gumbel", 0), ("gumbel", 1)])
def test_cogs_from_the_published_examples(benchmark, learner, seed):
    cogs = benchmark("cogs")
    model = cogs.learn(cogs.select("new-types").examples, learner=learner, seed=seed)
    assert errors(model, cogs.held_out) == {}


@pytest.mark.parametrize("learner", ["exact", "gumbel"])
def test_cogs_with_arguments_swapped(benchmark, learner):
    def swap(output):
        """The first two arguments of each verb change places, and so do a preposition's."""
        verb = r"(\w+ \. \w+ \( (x _ \d+) , )([^)]+)(\) AND \w+ \. \w+ \( \2 , )([^)]+)"
        output = re.sub(verb, r"\1\5\4\3", output)
        return re.sub(r"(nmod \. \w+ \( )(x _ \d+) , (x _ \d+)", r"\1\3 , \2", output)

    cogs = benchmark("cogs")
    examples = cogs.select("new-types").examples
    swapped = relabelled(examples, swap)
    assert len(set(swapped) - set(examples)) > len(examples) / 2
    assert errors(cogs.learn(swapped, learner=learner), relabelled(cogs.rows["gen"], swap)) == {}


def test_the_cogs_dictionary_is_learned_with_other_roles(benchmark):
    names = {"agent": "theme", "theme": "arg1", "recipient": "goal", "nmod": "at", "ccomp": "arg1"}

    def rename(output):
        return " ".join(names.get(token, token) for token in output.split())

    cogs = benchmark("cogs-learned")
    assert cogs.task.semantics.supplied() == {}
    model = cogs.learn(relabelled(cogs.select("teach").examples, rename))
    assert errors(model, relabelled(cogs.rows["gen"], rename)) == {}


def test_examples_that_fit_two_models_never_give_a_wrong_translation(benchmark):
    mcd3, everything = benchmark("scan-mcd3"), benchmark("scan").rows
    examples = mcd3.select("new-types").examples
    model = mcd3.learn(examples)
    answers = [(answer(model, r.input), r.output) for r in everything[TRAIN] + everything["test"]]
    assert len(examples) == 9
    assert {given and given == wanted for given, wanted in answers} == {True, None}


@pytest.mark.parametrize("split", [TRAIN, "test"])
def test_generated_scan_is_the_official_add_jump_split(benchmark, split):
    generated, official = (benchmark(name).rows[split] for name in ("scan", "scan-addjump"))
    assert {row[:2] for row in generated} == {row[:2] for row in official}


@pytest.mark.parametrize("name", ["cogs", "slog"])
def test_the_committed_lexicon_is_the_derived_one(benchmark, space, name):
    task = benchmark(name).task
    assert (
        format_lexicon(derive_lexicon(task, space.training_rows(task)))
        == task.lexicon_file.read_text()
    )


@pytest.mark.parametrize("name", ["cogs", "cogs-vf"])
def test_every_cogs_category_is_described(benchmark, name):
    each = benchmark(name)
    groups = Counter(category.group for category in each.task.settings.categories.values())
    assert each.task.settings.categories.keys() == {row.category for row in each.rows["gen"]}
    assert groups == {"lexical": 18, "structural": 3}
