"""The wheel, and the files of format 1 that every release must open."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest

import cpg
import cpg_data
from cpg_data.tasks.task import built_in_names

ROOT = Path(__file__).parent.parent
FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"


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
