"""Each command as a whole process: on a generated task, small and large, and on COGS."""

import shutil
import tempfile
import time
from pathlib import Path
from random import Random

from lark import Lark
from synthetic import synthetic
from timing import process

SEEDS = (901, 902, 903)  # Kept apart from those that the tests and the learner's tuning use.
LARGE = 100_000


def write_task(folder, language, rows):
    """A task with `rows` training and test rows. Returns the test inputs, of about 18 words."""
    folder.mkdir()
    test = language.examples(rows, 14, 22)
    files = {
        "grammar.lark": [language.lark],
        "task.toml": ['strategy = "teach"', "[splits]", 'train = "train.tsv"', 'test = "test.tsv"'],
        "few.tsv": map("\t".join, language.examples(60)),
        "train.tsv": map("\t".join, language.examples(rows)),
        "test.tsv": map("\t".join, test),
        "inputs.txt": [text for text, _ in test],
        "outputs.txt": [text for _, text in test],
    }
    for name, lines in files.items():
        (folder / name).write_text("".join(line + "\n" for line in lines))
    return [text for text, _ in test]


def _against_lark(row, grammar, sentences):
    """Lark's LALR parser is the faster, and its Earley parser takes any grammar, as ours does."""
    for name, lexer, size, ratio in ("LALR", "contextual", 20_000, 2), ("Earley", "basic", 500, 10):
        parse = Lark(grammar, parser=name.lower(), lexer=lexer).parse
        sample = Random(0).sample(sentences, size)
        start = time.perf_counter()
        for sentence in sample:
            parse(sentence)
        seconds = (time.perf_counter() - start) * len(sentences) / size
        yield row | {
            "peer": f"Lark's {name}, only parsing (from {size:,} of the sentences)",
            "peer_seconds": seconds,
            "target": f"{ratio}x",
            "met": seconds >= ratio * row["seconds"],
        }


def _generated(root):
    train = "cpg train --grammar t/grammar.lark --examples t/few.tsv --out m.json"
    for seed in SEEDS:
        (folder := root / str(seed)).mkdir()
        language = synthetic(seed)
        sentences = write_task(folder / "t", language, LARGE)
        yield process(train, folder, f"`cpg train`, 60 examples, grammar {seed}", 5)
        name = f"`cpg predict`, {len(sentences):,} sentences, grammar {seed}"
        row = process("cpg predict --model m.json t/inputs.txt", folder, name)
        assert row["output"] == (folder / "t/outputs.txt").read_text()
        yield from _against_lark(row, language.lark, sentences)
    (small := root / "small").mkdir()
    write_task(small / "t", language, 200)
    shutil.copy(folder / "m.json", small)
    one = f"echo '{sentences[0]}' | cpg predict --model m.json"
    yield process(one, small, "`cpg predict`, one sentence", 0.4, repeat=5)
    yield process("cpg --help", small, None, 0.4, repeat=5)
    for command in (
        "cpg-data build t",
        "cpg-data fewshot --strategy new-types",
        "cpg-data fewshot --strategy min-cover",
        "cpg-data fewshot --strategy new-types --size 50",
        "cpg-data fewshot --strategy teach",
        "cpg-data stats",
        "cpg-data export --split test --out test.jsonl",
        "cpg eval --model m.json",
        "cpg score t t/outputs.txt --split test",
        "cpg ask --grammar t/grammar.lark --sentences t/inputs.txt",
    ):
        for place, rows in (small, 200), (folder, LARGE):
            yield process(command, place, f"`{command}`, {rows:,} rows a split")
    yield process(f"cpg explain --model m.json '{sentences[0]}'", small, "`cpg explain`")
    for command in "cpg check t/grammar.lark", "cpg check --model m.json", "cpg-data init new":
        yield process(command, small)
    yield process("cpg deduce edit-distance", small)


def _benchmarks(root):
    process("cpg-data build cogs && cpg-data build scan-length && rm -r derived", root)
    yield process("cpg run cogs", root, "`cpg run cogs`, from raw files", 10, 1000)
    yield process("cpg eval cogs --split gen", root, None, 3, repeat=3)
    yield process("cpg-data lexicon cogs", root)
    yield process("cpg-data fewshot cogs --strategy new-parses", root)
    yield process("cpg-data fewshot cogs", root)
    yield process("cpg train cogs --learner gumbel", root, None, 15)
    yield process("cpg run", root)
    yield process("cpg train scan --learner gumbel", root, None, 5)
    yield process("cpg sweep scan", root)


def _hard_cover(root):
    """No search proves a smallest cover of so many words, so this times the limit on its steps."""
    rng, words = Random(SEEDS[0]), [f"w{number}" for number in range(150)]
    sentences = [" ".join(rng.sample(words, 8)) for _ in range(1000)]
    (root / "train.tsv").write_text("".join(f"{text}\t{text.upper()}\n" for text in sentences))
    listed = " | ".join(f'"{word}"' for word in words)
    (root / "grammar.lark").write_text(f"s: WORD | WORD s\nWORD: {listed}")
    (root / "task.toml").write_text('splits = { train = "train.tsv" }')
    name = "`cpg-data fewshot --strategy min-cover`, 150 words and 1,000 rows"
    yield process("cpg-data fewshot . --strategy min-cover", root, name, 10)


def measure():
    for part in _generated, _hard_cover, _benchmarks:
        with tempfile.TemporaryDirectory() as root:
            yield from part(Path(root))
