import csv
import io
from xml.etree import ElementTree

import pytest

from cpg.programs.copy.kind import Copy
from cpg_data.report.charts import Point, Series, bar_chart, line_chart
from cpg_data.report.formats import as_csv, as_latex, as_markdown
from cpg_data.report.tables import Table
from cpg_data.scoring.differences import differences

TABLE = Table("t", "T", ["Category", "Rows"], [["=SUM(A1)", 1000], ["[a_b] | <i>&\n\\50%", 2]])


def test_csv_is_safe_in_a_spreadsheet():
    rows = list(csv.reader(io.StringIO(as_csv(TABLE, []))))
    assert rows == [["Category", "Rows"], ["'=SUM(A1)", "1000"], [TABLE.rows[1][0], "2"]]


def test_markdown_keeps_a_cell_as_text():
    assert as_markdown(TABLE, []).splitlines()[1:] == [
        "| --- | ---: |",
        "| =SUM(A1) | 1,000 |",
        r"| \[a_b\] \| \<i\>\& \\50% | 2 |",
    ]


def test_latex_is_escaped():
    expected = r"{[}a\_b] \textbar{} \textless{}i\textgreater{}\& \textbackslash{}50\% & 2 \\"
    assert expected in as_latex(TABLE, []).splitlines()


@pytest.mark.parametrize("log", [False, True])
def test_charts_of_one_point_and_odd_labels_are_well_formed(log):
    series = [Series("<b>&\x01", [Point(1, 50, 40, 60)])]
    for chart in (
        line_chart("<", "x", series, log=log),
        bar_chart("<", [("]]>", False)], series, []),
    ):
        assert "<b>& " in list(ElementTree.fromstring(chart).itertext())


def test_differences_are_paired_and_long_outputs_are_cut():
    assert differences(Copy(), "a b c d", "a c e") == [
        ("a", "a"),
        ("b", ""),
        ("c", "c"),
        ("d", "e"),
    ]
    late = differences(Copy(), "a " * 50_000 + "b", "a " * 50_000 + "c")
    assert (len(late), late[-1]) == (18, ("b", "c"))
    assert differences(Copy(), "a " * 50_000, "b " * 50_000) == [("a", "b")] * 70 + [("…", "…")]


def test_latex_joins_no_characters_and_says_when_it_needs_lualatex():
    text = as_latex(Table("t", "T", ["Word"], [["--all 'слово'"]]), [])
    assert r"-\kern0pt-all \textquotesingle{}слово\textquotesingle{} \\" in text.splitlines()
    assert "lualatex" in text.splitlines()[0]
    assert "lualatex" not in as_latex(TABLE, [])
