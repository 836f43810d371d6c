"""Generated files for the commands and calls to be timed on, at any size."""

import shlex
from random import Random

from synthetic import SEED, questions, synthetic
from timing import process


def write_task(folder, rows):
    """Write the task `t`, its model `m.json`, its inputs, and outputs with no or a few mistakes.

    A row joins two generated sentences, which is far quicker than generating each.
    """
    language, rng = synthetic(SEED), Random(0)
    halves = language.examples(min(rows, 10_000), 1, 14)
    (task := folder / "t").mkdir()
    grammar = f'start: half ";" half\n{language.lark.replace("start", "half")}'
    (task / "grammar.lark").write_text(grammar)
    (task / "task.toml").write_text('[splits]\ntrain = "rows.tsv"\ntest = "rows.tsv"\n')
    pairs = (rng.choices(halves, k=2) for _ in range(rows))
    joined = [(f"{a} ; {b}", f"{y} THEN {x}".strip()) for (a, x), (b, y) in pairs]
    write_rows(task / "rows.tsv", joined)
    write_rows(folder / "few.tsv", joined[:200])
    write_lines(folder / "inputs.txt", (text for text, _ in joined))
    write_lines(folder / "a.txt", (output for _, output in joined))
    write_lines(folder / "b.txt", (row[1] if at % 9 else "wrong" for at, row in enumerate(joined)))
    process("cpg train t --examples few.tsv --out m.json", folder)


def write_grammar(folder, rules):
    """Write `g.lark`, and examples of it in `g.tsv`. Return one sentence, quoted for a shell."""
    language = synthetic(SEED, rules)
    (folder / "g.lark").write_text(language.lark)
    write_rows(folder / "g.tsv", examples := language.examples(10 * rules))
    return shlex.quote(examples[0][0])


def write_pairs(folder, rows):
    """Write `pairs.tsv`, to learn from with no grammar."""
    write_rows(folder / "pairs.tsv", questions(SEED).examples(rows, 1, 9))


def write_rows(path, rows):
    write_lines(path, map("\t".join, rows))


def write_lines(path, lines):
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)
