"""Hard sentences and large grammars, as whole processes on one core."""

from pathlib import Path

import lark
from synthetic import operators, synthetic
from timing import process, temporary_folder
from workloads import write_lines, write_rows

SENTENCES = 60_000
EARLEY_SENTENCES = 200  # Its time for all is scaled from these.
LARK = """
import sys, time, lark
parse = lark.Lark.open("g.lark", parser=sys.argv[1], lexer=sys.argv[2]).parse
start = time.perf_counter()
for line in sys.stdin:
    parse(line.rstrip())
print(time.perf_counter() - start)
"""


def measure():
    for part in _long_sentences, _deep_sentences, _ambiguous_sum, _checks:
        with temporary_folder() as root:
            yield from part(root)


def _train(folder, grammar, rows):
    (folder / "g.lark").write_text(grammar)
    write_rows(folder / "rows.tsv", rows)
    process("cpg train --grammar g.lark --examples rows.tsv --out m.json", folder)


def _long_sentences(folder):
    """Sentences this long share few shapes, so the parser's cache is of little use."""
    (folder / "peer.py").write_text(LARK)
    for kind, language in ("keywords", synthetic(911)), ("operators", operators(912)):
        _train(folder, language.lark, language.examples(100))
        inputs, outputs = zip(*language.examples(SENTENCES, 15, 60))
        write_lines(folder / "inputs.txt", inputs)
        name = f"`cpg predict`, {len(inputs):,} sentences of 15 to 60 words, with {kind}"
        row = process("cpg predict --jobs 1 --model m.json inputs.txt", folder, name, repeat=3)
        assert row["output"].splitlines() == list(outputs)
        lalr = process("python peer.py lalr contextual < inputs.txt", folder)["seconds"]
        yield _against(row, "Lark's LALR, only parsing", lalr, 6)
    sample = process(f"head -{EARLEY_SENTENCES} inputs.txt | python peer.py earley basic", folder)
    earley = float(sample["output"]) * len(inputs) / EARLEY_SENTENCES
    yield _against(row, f"Lark's Earley, scaled from {EARLEY_SENTENCES}", earley, 10)


def _against(row, peer, seconds, ratio):
    met = seconds >= ratio * row["seconds"]
    return row | {"peer": peer, "peer_seconds": seconds, "target": f"{ratio}x", "met": met}


def _deep_sentences(folder):
    _train(folder, 's: "very" s | "big"', [("big", "B"), ("very big", "B V")])
    write_lines(folder / "deep.txt", ("very " * (15_000 - k) + "big" for k in range(10)))
    name = "`cpg predict`, 10 sentences nested 15,000 deep"
    yield process("cpg predict --model m.json deep.txt", folder, name, most_megabytes=100)


def _ambiguous_sum(folder):
    """The slowest are the longest that are compared, and the longest whose forest is allowed."""
    _train(folder, 'e: e "+" e | /[0-9]/', [("1 + 2", "1 2"), ("3 + 4", "3 4")])
    rows = []
    for terms in 55, 65, 120, 150, 200:
        (folder / "sum.txt").write_text(" + ".join("1" * terms))
        name = f"`cpg predict`, the slowest of ambiguous sums of 55 to 200 terms, which has {terms}"
        row = process("cpg predict --model m.json sum.txt 2>&1 | cat", folder, name, 2)
        assert row["output"].startswith(("1 1 1", "line 1: The sentence"))
        rows.append(row)
    yield max(rows, key=lambda row: row["seconds"])


def _checks(folder):
    python = Path(lark.__file__).parent / "grammars" / "python.lark"
    name = "`cpg check`, Lark's grammar of Python"
    yield process(f"cpg check {python} --start file_input", folder, name, 3)
    levels = "".join(f'e{k}: e{k + 1} | e{k} "o{k}" e{k + 1}\n' for k in range(150))
    (folder / "levels.lark").write_text(levels + 'e150: "x" | "(" e0 ")"')
    name = "`cpg check`, 302 rules with 150 levels of precedence"
    yield process("cpg check levels.lark", folder, name, 3)
