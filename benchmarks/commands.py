"""Each command as a whole process, at a small size and at ten times the usual one."""

from timing import at_two_sizes, process
from workloads import write_grammar, write_pairs, write_task

ON_ROWS = {
    "cpg-data build": "t",
    "cpg-data fewshot": "t",
    "cpg-data stats": "t",
    "cpg-data export": "t --split test --out test.jsonl",
    "cpg-data split --by template": "t/rows.tsv --out divided",
    "cpg-data sample": "--model m.json --size {size} --out drawn.tsv",
    "cpg predict": "--model m.json inputs.txt",
    "cpg eval": "t --model m.json",
    "cpg score": "t/rows.tsv b.txt",
    "cpg compare": "t/rows.tsv a.txt b.txt",
    "cpg ask": "--grammar t/grammar.lark --sentences inputs.txt",
}
ON_RULES = {
    "cpg check": "g.lark",
    "cpg train": "--grammar g.lark --examples g.tsv --out g.json",
    "cpg show": "--model g.json > programs.txt",
    "cpg train --programs": "programs.txt --grammar g.lark --examples g.tsv --out given.json",
    "cpg explain": "--model g.json {sentence}",
}
ON_PAIRS = {
    "cpg induce --learner exact": "pairs.tsv --out exact.json",
    "cpg induce --learner weighted": "pairs.tsv --out weighted.json",
    "cpg predict --best-guess": "--model weighted.json pairs.tsv",
}


def measure():
    yield from at_two_sizes(_on_rows, 200, 50_000, "rows")
    yield from at_two_sizes(_on_rules, 12, 120, "rules")
    yield from at_two_sizes(_on_pairs, 60, 3_000, "rows")


def _run(commands, folder, **fields):
    for command, arguments in commands.items():
        yield process(f"{command} {arguments.format(**fields)}", folder, f"`{command}`")


def _on_rows(folder, size):
    write_task(folder, size)
    return _run(ON_ROWS, folder, size=size)


def _on_rules(folder, size):
    return _run(ON_RULES, folder, sentence=write_grammar(folder, size))


def _on_pairs(folder, size):
    write_pairs(folder, size)
    return _run(ON_PAIRS, folder)
