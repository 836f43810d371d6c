"""Each public Python call, on a small and a large generated input."""

import tempfile
from pathlib import Path

from commands import SEEDS, write_task
from synthetic import synthetic
from timing import call

import cpg
import cpg_data
from cpg_data.io.read import read_examples


def _calls(root, rules, rows):
    write_task(task := root / "t", language := synthetic(SEEDS[0], rules), rows)
    train, test = (list(read_examples(task / name)) for name in ("train.tsv", "test.tsv"))
    grammar = cpg.load_grammar(task / "grammar.lark")
    model, file = cpg.learn(grammar, train), root / "model.json"
    cpg_data.score(task, task / "outputs.txt", "test", root=root)  # Imports and builds.
    cpg_data.load(task, root=root)

    def each_sentence(function):
        return [function(row.input) for row in test]

    return {
        "cpg.parse_grammar": lambda: cpg.parse_grammar(language.lark),
        "cpg.learn": lambda: cpg.learn(grammar, train),
        "Model.save": lambda: model.save(file),
        "cpg.load": lambda: cpg.load(file),
        "Parser.parse, every row": lambda: each_sentence(cpg.Parser(grammar).parse),
        "Model.translate, every row": lambda: each_sentence(cpg.load(file).translate),
        "Model.explain": lambda: model.explain(test[0].input),
        "Model.questions": model.questions,
        "cpg_data.load": lambda: cpg_data.load(task, root=root),
        "cpg_data.select": lambda: cpg_data.select(task, root=root),
        "cpg_data.train": lambda: cpg_data.train(task, train, root=root),
        "cpg_data.evaluate": lambda: cpg_data.evaluate(model, task, root=root),
        "cpg_data.score": lambda: cpg_data.score(task, task / "outputs.txt", "test", root=root),
    }


def measure():
    for rules, rows in (12, 200), (40, 10_000):
        with tempfile.TemporaryDirectory() as root:
            for name, function in _calls(Path(root), rules, rows).items():
                yield call(f"`{name}`: {rules} rules, {rows:,} rows", function)
