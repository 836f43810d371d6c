"""The wheel, the install that only translates, and the files that every release must open."""

import re
import shutil
import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest

import cpg
import cpg_data
from cpg_data.tasks.task import built_in_names

ROOT = Path(__file__).parent.parent
FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"
FORMAT_2 = FORMAT_1.with_name("format-2")


def test_the_wheel_runs_outside_the_checkout_with_no_network(sh, tmp_path):
    source = tmp_path / "source"
    for name in "cpg", "pipeline", "grammars":
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    shipped = {file.name for file in source.glob("*/**/*.*")}
    sh("python -m build --wheel --no-isolation --outdir . source && rm -r source")
    (wheel,) = tmp_path.glob("*.whl")
    assert shipped <= {Path(name).name for name in zipfile.ZipFile(wheel).namelist()}
    # The libraries are borrowed from this environment, without its link to the checkout.
    sh("python -m venv --without-pip env")
    sh(f"pip --python env/bin/python install --no-deps --no-index {wheel}")
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(p for p in sys.path if "site-packages" in p))
    (tmp_path / "pipeline.py").write_text("raise SystemExit('A user has one of these too.')")
    assert str(packages) in sh("env/bin/python -c 'import cpg_data; print(cpg_data)'").stdout
    assert "100.0" in sh("env/bin/cpg run").stdout
    assert len(sh("env/bin/cpg-data tasks").stdout.splitlines()) == 2 + len(built_in_names())
    assert "goal = " in sh("env/bin/cpg deduce edit-distance").stdout


@pytest.mark.parametrize("name", ["copy", "substitution"])
def test_format_1_opens_whole(name, tmp_path):
    model = cpg.load(FORMAT_1 / f"{name}.json")
    assert cpg_data.evaluate(model, FORMAT_1 / name, root=tmp_path).accuracy("test") == 100
    assert model.signature["learner"] == "exact"
    assert model.taught_by.keys() == model.programs.keys()
    assert cpg_data.train(FORMAT_1 / name, root=tmp_path).programs == model.programs


def test_format_2_opens_whole(tmp_path):
    model = cpg.load(FORMAT_2 / "copy.json")
    assert cpg_data.evaluate(model, FORMAT_2 / "copy", root=tmp_path).accuracy("test") == 100
    assert model.given == {"say"}
    assert model.show("wait") == "wait x dozen -> espera {12 * x}"
    assert model.show('ADJ "red"').startswith("[NOUN is book or cat] red -> rojo\n")
    with pytest.raises(cpg.UnsettledError, match="cambia x y` or `swap x and y -> cambia y x"):
        model.translate("swap cat and book")


def test_translating_needs_only_the_libraries_that_the_manual_lists(sh, tmp_path):
    manual = (ROOT / "docs" / "python.md").read_text()
    names = re.search(r"pip install --no-deps \. (.*)", manual)[1].split()
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "cpg").symlink_to(ROOT / "cpg")
    for library in map(distribution, names):
        for top in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            (tmp_path / "site" / top).symlink_to(library.locate_file(top))
    script = f"""
import importlib.util, cpg
print([name for name in ("torch", "datasets", "scipy", "polars") if importlib.util.find_spec(name)])
model = cpg.load({str(FORMAT_2 / "copy.json")!r})
print(*model.translate_many(["wait 3 dozen", "swap cat and book", "paint red cot"]), sep="\\n")
print(model.explain("paint red house").output)
for name in "copy", "substitution":
    model = cpg.load({str(FORMAT_1)!r} + f"/{{name}}.json")
    print(all(model.translate(row.input) == row.output for row in model.examples))
model = cpg.load({str(FORMAT_2 / "weighted.json")!r})
print(model.translate(model.examples[0].input, best_guess=True) == model.examples[0].output)
"""
    # With -S, Python sees no installed package.
    lines = sh(f"{sys.executable} -S -", stdin=script, PYTHONPATH="site").stdout.splitlines()
    assert lines[:2] + lines[4:] == ["[]", "espera 36", "pinta casa roja", *["True"] * 3]
    assert "To settle it" in lines[2]
    assert "Unknown word 'cot'" in lines[3]
