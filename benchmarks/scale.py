"""Five million rows, few of which share a shape, through the commands that stream."""

import tempfile
from pathlib import Path
from random import Random

from commands import SEEDS
from synthetic import synthetic
from timing import process

ROWS = 5_000_000


def _write(folder):
    """A row joins two generated sentences, which is far quicker than generating each."""
    language, rng = synthetic(SEEDS[0]), Random(0)
    halves = language.examples(20_000, 1, 14)
    (folder / "grammar.lark").write_text(
        f'start: half ";" half\n{language.lark.replace("start", "half")}'
    )
    (folder / "task.toml").write_text('[splits]\ntrain = "rows.tsv"\ntest = "rows.tsv"\n')
    with (
        (folder / "rows.tsv").open("w") as rows,
        (folder / "inputs.txt").open("w") as inputs,
        (folder / "outputs.txt").open("w") as outputs,
    ):
        for _ in range(ROWS):
            (a, x), (b, y) = rng.choices(halves, k=2)
            text, output = f"{a} ; {b}", f"{y} THEN {x}".strip()
            rows.write(f"{text}\t{output}\n")
            inputs.write(text + "\n")
            outputs.write(output + "\n")


def measure():
    with tempfile.TemporaryDirectory() as root:
        (folder := Path(root, "t")).mkdir()
        _write(folder)
        process(
            "head -300 t/rows.tsv > few.tsv && cpg train t --examples few.tsv --out m.json", root
        )
        for command in (
            "cpg-data build t",
            "cpg-data fewshot --strategy new-types",
            "cpg-data fewshot --strategy random --size 1000",
            "cpg-data fewshot --strategy min-cover",
            "cpg predict --model m.json t/inputs.txt > predicted.txt",
            "cpg score t predicted.txt --split test",
        ):
            yield process(command, root, f"`{command}`, {ROWS:,} rows a split", None, 2000)
        process("cmp predicted.txt t/outputs.txt", root)
