"""Splitting, sampling, comparing and ReCOGS. (A file called datasets.py would hide the library.)"""

import json
import tempfile

from synthetic import SEED, synthetic
from timing import JOBS, MIRROR, process, temporary_folder

ROWS = 100_000
SAMPLED = 200_000
GEOQUERY_DIVERGENCES = {"standard": 0.03, "template": 0.07, "length": 0.17, "tmcd": 0.19}


def _split(root, arguments, name, most_seconds, least, most_atoms=1.0):
    out = tempfile.mkdtemp(dir=root)
    row = process(f"cpg-data split {arguments} --out {out} --json", root, name, most_seconds)
    report = json.loads(row["output"])
    atoms, compounds = report["atom_divergence"], report["compound_divergence"]
    row["name"] += f": compound divergence {compounds:.3f}, atom divergence {atoms:.3f}"
    if least:
        row["target"] = " and ".join(filter(None, [row["target"], f"over {least:.3f}"]))
    row["met"] &= compounds > least and atoms <= most_atoms and not report["unseen_atoms"]
    return row


def _published_divergence(root, task):
    printed = process(f"cpg-data stats {task} --json", root)["output"]
    return json.loads(printed)["compared"]["train"]["test"]["compound_divergence"]


def _published_geoquery(root, folder):
    for name, published in GEOQUERY_DIVERGENCES.items():
        train, test = folder / name / "train.tsv", folder / name / "test.tsv"
        row = process(f"cpg-data stats --examples {train} --against {test} --json", root)
        found = json.loads(row["output"])["compared"][str(train)][str(test)]["compound_divergence"]
        row["name"] = f"`stats` on GeoQuery's {name} split: compound divergence {found:.3f}"
        yield row | {"target": f"{published}, as published", "met": round(found, 2) == published}


def _recogs(root):
    """With its grammar and with none, from the rebuilt training file if the mirror has it."""
    rebuilt = MIRROR / "recogs-train-rebuilt.tsv"
    process(
        "cpg-data build recogs" + (f" --split train={rebuilt}" if rebuilt.exists() else ""), root
    )
    for command, least in ("cpg train recogs", 100), ("cpg induce recogs", 99.5):
        row = process(f"{command} --out recogs.json", root, f"`{command}`")
        printed = process("cpg eval recogs --model recogs.json --split gen --json", root)["output"]
        accuracy = json.loads(printed)["splits"]["gen"]["accuracy"]
        row["name"] += f"{', from the rebuilt file' if rebuilt.exists() else ''}: gen {accuracy:g}%"
        yield row | {"target": f"{least}%", "met": accuracy >= least}


def _samples(root):
    sources = {task: task for task in ("cogs", "robot", "pcfg-set")}
    for job in sorted(JOBS.iterdir()):
        sources[job.name] = f"--grammar {job}/grammar.lark --examples {job}/train.tsv"
    for name, source in sources.items():
        process(f"cpg train {source} --out {name}.json", root)
        command = f"cpg-data sample --model {name}.json --size {SAMPLED} --out drawn.tsv --json"
        row = process(command, root, f"`sample` of {name}, {SAMPLED:,} rows", SAMPLED / 20_000)
        if json.loads(row["output"])["rows"] == SAMPLED:  # Some languages have fewer sentences.
            yield row


def measure():
    with temporary_folder() as root:
        geoquery = MIRROR / "geoquery-anonymised/tmcd"
        if geoquery.is_dir():
            yield from _published_geoquery(root, geoquery.parent)
            arguments = f"{geoquery}/*.tsv --by tmcd --test-share 0.5"
            yield _split(root, arguments, "`tmcd` on GeoQuery, 440 and 440 rows", 10, 0.4)
        best = max(_published_divergence(root, f"scan-mcd{number}") for number in (1, 2, 3))
        arguments = "scan --by mcd --train-size 8365 --test-size 1045"
        yield _split(root, arguments, "`mcd` on SCAN, 8,365 and 1,045 rows", None, best, 0.02)
        language = synthetic(SEED)
        (root / "grammar.lark").write_text(language.lark)
        rows = language.examples(ROWS, 1, 30)
        (root / "rows.tsv").write_text("".join(f"{row[0]}\t{row[1]}\n" for row in rows))
        arguments = "rows.tsv --by mcd --grammar grammar.lark"
        yield _split(root, arguments, f"`mcd` on {len(rows):,} generated rows", 60, 0, 0.02)
        name = f"`mcd` on the same {len(rows):,} rows, with an induced grammar"
        yield _split(root, "rows.tsv --by mcd", name, 60, 0, 0.02)
        yield from _samples(root)
        outputs = [f"{output}\n" for _, output in rows]
        for name, period in ("a", 7), ("b", 9):
            lines = ("wrong\n" if at % period == 0 else each for at, each in enumerate(outputs))
            (root / f"{name}.txt").write_text("".join(lines))
        yield process("cpg compare rows.tsv a.txt b.txt", root, f"`compare`, {len(rows):,} rows")
        yield from _recogs(root)
