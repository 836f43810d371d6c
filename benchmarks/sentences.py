"""Hard sentences and large grammars, as whole processes on one core.

Run: python benchmarks/run.py sentences
"""

import sys
import tempfile
from pathlib import Path

import lark
from synthetic import operators, synthetic
from timing import process

SENTENCES = 60_000
LALR = """
import lark
parse = lark.Lark.open("g.lark", parser="lalr").parse
for line in open("inputs.txt"):
    parse(line.rstrip())
"""


def measure():
    for part in _long_sentences, _ambiguous_sum, _checks:
        with tempfile.TemporaryDirectory() as root:
            yield from part(Path(root))


def _train(folder, grammar, rows):
    (folder / "g.lark").write_text(grammar)
    (folder / "rows.tsv").write_text("".join(f"{text}\t{output}\n" for text, output in rows))
    process("cpg train --grammar g.lark --examples rows.tsv --out m.json", folder)


def _long_sentences(folder):
    """Sentences this long share few shapes, so the parser's cache is of little use."""
    (folder / "lalr.py").write_text(LALR)
    for kind, language in ("keywords", synthetic(911)), ("operators", operators(912)):
        _train(folder, language.lark, language.examples(100))
        inputs, outputs = zip(*language.examples(SENTENCES, 15, 60))
        (folder / "inputs.txt").write_text("\n".join(inputs) + "\n")
        name = f"`cpg predict`, {len(inputs):,} sentences of 15 to 60 words, with {kind}"
        row = process("cpg predict --jobs 1 --model m.json inputs.txt", folder, name, repeat=3)
        assert row["output"].splitlines() == list(outputs)
        theirs = process(f"{sys.executable} lalr.py", folder, repeat=2)["seconds"]
        yield row | {
            "peer": "Lark's LALR, only parsing",
            "peer_seconds": theirs,
            "target": "6x",
            "met": theirs >= 6 * row["seconds"],
        }


def _ambiguous_sum(folder):
    _train(folder, 'e: e "+" e | /[0-9]/', [("1 + 2", "1 2"), ("3 + 4", "3 4")])
    (folder / "sum.txt").write_text(" + ".join("1" * 200))
    command = "! cpg predict --model m.json sum.txt"  # Its forest is past the limit.
    yield process(command, folder, "`cpg predict`, refusing an ambiguous sum of 200 terms", 2)


def _checks(folder):
    python = Path(lark.__file__).parent / "grammars" / "python.lark"
    name = "`cpg check`, Lark's grammar of Python"
    yield process(f"cpg check {python} --start file_input", folder, name, 3)
    levels = "".join(f'e{k}: e{k + 1} | e{k} "o{k}" e{k + 1}\n' for k in range(150))
    (folder / "levels.lark").write_text(levels + 'e150: "x" | "(" e0 ")"')
    name = "`cpg check`, 302 rules with 150 levels of precedence"
    yield process("cpg check levels.lark", folder, name, 3)
