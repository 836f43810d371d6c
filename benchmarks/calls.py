"""Each public call in a script of its own, at a small size and at ten times the usual one."""

import shlex

from timing import at_two_sizes, process
from workloads import write_pairs, write_task

SCRIPT = """
import cpg, cpg_data
def lines(name): return open(name).read().splitlines()
def rows(name): return [tuple(line.split("\\t")) for line in lines(name)]
{call}
"""
ON_ROWS = {
    "cpg.learn": 'cpg.learn(cpg.load_grammar("t/grammar.lark"), rows("t/rows.tsv")).save("l.json")',
    "Model.translate_many": 'cpg.load("m.json").translate_many(lines("inputs.txt"))',
    "cpg_data.load": 'cpg_data.load("t")',
    "cpg_data.select": 'cpg_data.select("t")',
    "cpg_data.train": 'cpg_data.train("t", rows("t/rows.tsv"))',
    "cpg_data.evaluate": 'cpg_data.evaluate(cpg.load("m.json"), "t")',
    "cpg_data.score": 'cpg_data.score("t/rows.tsv", lines("b.txt"))',
    "cpg_data.compare": 'cpg_data.compare("t/rows.tsv", lines("a.txt"), lines("b.txt"))',
    "cpg_data.split": 'cpg_data.split(rows("t/rows.tsv"), "template")',
    "cpg_data.stats": 'cpg_data.stats("few.tsv", "t/rows.tsv")',
    "cpg_data.sample": 'cpg_data.sample(cpg.load("m.json"), len(lines("a.txt")))',
}


def measure():
    yield from at_two_sizes(_on_rows, 200, 10_000, "rows")
    yield from at_two_sizes(_on_pairs, 60, 3_000, "rows")


def _run(name, call, folder):
    return process(f"python -c {shlex.quote(SCRIPT.format(call=call))}", folder, f"`{name}`")


def _on_rows(folder, size):
    write_task(folder, size)
    process("cpg-data build t", folder)
    return [_run(name, call, folder) for name, call in ON_ROWS.items()]


def _on_pairs(folder, size):
    write_pairs(folder, size)
    return [_run("cpg.induce", 'cpg.induce(rows("pairs.tsv"))', folder)]
