"""The reader of text and tables that lexicons, facts and examples share."""

import csv
import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from io_helpers import workbook

import cpg
from cpg.errors import DataError, GrammarError
from cpg.files import read_text
from cpg.grammar.lexicon import read_lexicon
from cpg.tables import COMMAS, QUOTED_TSV, TSV, read_rows, split_rows

LEXICON = {"NOUN": {"café": None, "7": "seven"}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
def test_encodings_and_line_endings(tmp_path, encoding, ending):
    text = "café\tNOUN\n\n7\tNOUN\tseven\n"
    path = tmp_path / "a"
    path.write_bytes(("\ufeff" + text.replace("\n", ending)).encode(encoding))
    assert read_text(path) == text
    assert [line for line, _ in read_rows(path, [TSV])] == [1, 3]
    assert read_lexicon(path) == LEXICON


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\tA\nb\tB\rc\tC\n", "line 2: there is a stray carriage return"),
        (b"a\tA\r\n" * 20_000 + b"b\r\tB\r\n", "line 20001: there is a stray carriage return"),
        (b"a\tA\n" * 20_000 + b"caf\xe9\tC\n", "line 20001: this is not UTF-8"),
        ("a\tA\nb".encode("utf-16")[:-1], "line 2: this is not UTF-8"),
    ],
    ids=["return", "late return", "Latin-1", "cut UTF-16"],
)
def test_a_bad_line_is_named(tmp_path, content, message):
    (tmp_path / "a").write_bytes(content)
    for dialect in TSV, QUOTED_TSV:
        with pytest.raises(DataError, match=message):
            list(read_rows(tmp_path / "a", [dialect]))
    with pytest.raises(GrammarError, match=message):
        read_text(tmp_path / "a", GrammarError)


@given(st.lists(st.lists(st.text('a,"\n\r ', max_size=5).map(str.strip), min_size=1), max_size=5))
def test_what_csv_writes_is_read_back(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    read = split_rows(text.getvalue().split("\n"), COMMAS, "a.csv")
    assert [cells for _, cells in read] == list(filter(any, rows))


def test_a_lexicon_in_a_workbook(tmp_path):
    rows = [["Word", "Class", "Lemma", "Added"], [], ["café ", "noun"], ["# A comment"]]
    rows.append([7, "NOUN", "seven", datetime.date(2020, 1, 2)])
    assert read_lexicon(workbook(tmp_path / "a.xlsx", words=rows)) == LEXICON


def test_a_workbook_with_several_sheets_needs_one_named(tmp_path):
    path = workbook(
        tmp_path / "a.XLSX", train=[["a_x000D_", 0.1 + 0.2, 1e-5]], test=[[], ["007", True]]
    )
    for name in path, f"{path}:dev":
        with pytest.raises(DataError, match="has the sheets train, test"):
            list(read_rows(name, [TSV]))
    assert list(read_rows(f"{path}:train", [TSV])) == [(1, ["a", "0.3", "0.00001"])]
    assert list(read_rows(f"{path}:test", [TSV])) == [(2, ["007", "TRUE"])]


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0.5, "0%"),
        (7, "000"),
        (1e18, "General"),
        (datetime.time(9, 30), "h:mm"),
        ("=A1", "General"),
    ],
)
def test_a_cell_whose_text_is_unknown_is_refused(tmp_path, value, shown):
    book = openpyxl.Workbook()
    book.active.append(["a", "NOUN"])
    book.active.append(["b", "NOUN", value])
    book.active["C2"].number_format = shown
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(GrammarError, match=r"line 2: .* its text is not known"):
        read_lexicon(tmp_path / "a.xlsx")


def test_a_damaged_workbook(tmp_path):
    path = workbook(tmp_path / "a.xlsx", words=[["a", "NOUN"]])
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(GrammarError, match=r"Cannot read .* as an Excel workbook"):
        read_lexicon(path)


def test_a_grammar_and_what_it_imports_may_be_utf_16(tmp_path):
    (tmp_path / "words.lark").write_text('WORD: "é" | "上"\r\n', encoding="utf-16")
    (tmp_path / "g.lark").write_text("s: WORD\r\n%import .words.WORD\r\n", encoding="utf-16")
    model = cpg.learn(cpg.load_grammar(tmp_path / "g.lark"), [("é", "E"), ("上", "UP")])
    assert model.translate("上") == "UP"
