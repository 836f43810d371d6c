import re
from pathlib import Path

import pytest

LAYERS = ["deduction", "grammar", "model", "learn"]


@pytest.mark.parametrize("level", range(len(LAYERS)), ids=LAYERS)
def test_imports_point_one_way(level):
    above = "|".join(
        [*(rf"cpg\.{name}" for name in LAYERS[level + 1 :]), "cpg_data", "typer", "rich"]
    )
    files = list((Path(__file__).parent.parent / "cpg" / LAYERS[level]).glob("*.py"))
    assert files
    assert [f.name for f in files if re.search(rf"(from|import) ({above})\b", f.read_text())] == []
