import datetime
import json
import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from io_helpers import PAIRS, pairs, workbook

from cpg.errors import CPGError, DataError
from cpg.example import Example
from cpg_data.io.columns import Wanted
from cpg_data.io.read import read_examples, read_predictions
from cpg_data.io.records import json_records


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


SAME = [
    ("a.tsv", "walk twice\tW W\nlook\tL\n"),
    ("a.tsv", "\ufeff\r\nwalk twice \t W W\r\n\r\n\t\r\nlook\t  L"),
    ("a.tsv", "walk twice\tW W\rlook\tL\r"),
    ("a.tsv", "walk twice\tW W\t\t\t\nlook\tL\n"),
    ("a.tsv", "Sentence\tTarget\nwalk twice\tW W\nlook\tL\n"),
    ("a.TSV", "ACTIONS\tid\tCOMMANDS\nW W\t1\twalk twice\nL\t2\tlook\n"),
    ("a.tsv", "Robot examples, May\n\nsource\ttarget\nwalk twice\tW W\nlook\tL\n"),
    ("a.tsv", '"input"\t"output"\n"walk twice"\t"W W"\n"look"\t"L"\n'),
    ("a.tsv", "walk twice,W W\nlook,L\n"),
    ("a.csv", "walk twice\tW W\nlook\tL\n"),
    ("a.csv", 'walk twice, "W W"\nlook, L\n'),
    ("a.csv", "walk twice;W W\n;\nlook;L\n"),
    ("a.csv", "\ufeffsep=;\r\nInput;Output\r\nwalk twice;W W\r\nlook;L\r\n"),
    ("a.CSV", "Robot,,,\n,,,\ninput,output,,\nwalk twice,W W,,\n,,,\nlook,L,,\n"),
    ("a.csv", ",input,prediction,output\n0,walk twice,X,W W\n1,look,X,L\n"),
    ("a.csv", "source,input,output\nweb,walk twice,W W\nweb,look,L\n"),
    ("a.txt", "input|output\nwalk twice|W W\nlook|L\n"),
    ("a.txt", "\ufeffIN: walk twice OUT: W W\r\n\r\nIN: look\tOUT: L"),
    ("a.jsonl", '{"input": "walk twice", "output": "W W"}\n\n{"Target": "L", "SOURCE": "look"}'),
    ("a.jsonl", '["walk twice", "W W"]\n["look", "L"]\n'),
    ("a.txt", '{"input": "walk twice", "output": "W W"}\n{"input": "look", "output": "L"}\n'),
    ("a.json", json.dumps([{"input": a, "output": b, "id": [1]} for a, b in PAIRS], indent=2)),
    ("a.jsonl", json.dumps([{"input": a, "output": b} for a, b in PAIRS])),
    ("a.txt", "Input\tOutput\r\nwalk twice\tW W\r\nlook\tL\r\n".encode("utf-16")),
    ("a.json", json.dumps(PAIRS).encode("utf-16")),
    ("a.csv", '"Robot" examples\ninput,output\nwalk twice,W W\nlook,L\n'),
    ("a.JSON", "\ufeff" + json.dumps(PAIRS)),
]


@pytest.mark.parametrize(("name", "text"), SAME)
@pytest.mark.parametrize("unlabelled", [False, True])
def test_files_as_people_save_them(write, name, text, unlabelled):
    if unlabelled and text[:11] == "walk twice,":
        text = "input,output\n" + text  # Or else the commas could be part of the sentences.
    rows = pairs(write(name, text), unlabelled=unlabelled)
    assert [row[0] for row in rows] == [row[0] for row in PAIRS]
    assert unlabelled or rows == PAIRS


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [
        ("a.tsv", '"go" twice\tGO GO\n"open\t"', [('"go" twice', "GO GO"), ('"open', '"')]),
        ("a.tsv", "null\tNA\n007\t1.0\n", [("null", "NA"), ("007", "1.0")]),
        ("a.csv", "null,NA\n007,1.0\n", [("null", "NA"), ("007", "1.0")]),
        ("a.jsonl", '{"input": 7, "output": 1.10}', [("7", "1.10")]),
        ("a.tsv", "um\t\nwalk\tW\n", [("um", ""), ("walk", "W")]),
        ("a.txt", "IN: um OUT:\n", [("um", "")]),
        ("a.tsv", "a , b\t* a ; f ( a , b )\n", [("a , b", "* a ; f ( a , b )")]),
        ("a.csv", "a;f ( a , b )\nb;f ( b , a )\n", [("a", "f ( a , b )"), ("b", "f ( b , a )")]),
        ("a.csv", "'-' a,b\n", [("'-' a", "b")]),
        ("a.tsv", '{"query": 1, "action": 2}\tQ\n', [('{"query": 1, "action": 2}', "Q")]),
        ("a.tsv", "# a\tb\n", [("# a", "b")]),
    ],
)
def test_cells_stay_as_written(write, name, text, rows):
    assert pairs(write(name, text)) == rows


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "\na\tA\tquery\n\nb\tB\t\n"),
        ("a.csv", 'Category,input,output\nquery,a,"A\n"\n,b,B\n'),
        ("a.json", '[\n{"input": "a", "output": "A",\n"category": "query"},\n["b", "B", null]]'),
    ],
)
def test_categories_and_lines(write, name, text):
    expected = [Example("a", "A", "query", 2), Example("b", "B", "", 4)]
    assert list(read_examples(write(name, text))) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "a\tA\tc\nb\tB\tc\td\nc\tC\tc\n", "line 2: expected 3 fields .* found 4"),
        ("a.tsv", "a\tA\tc\n\nb\n", "line 3: expected 3 fields .* found 1"),
        ("a.tsv", "a\nb\tB\tc\nc\tC\tc\n", "line 1: expected 3 fields .* found 1"),
        ("a.tsv", "a\tA\n" * 99 + "b\tB\tc\n", "line 100: expected 2 fields"),
        ("a.tsv", "a f ( x , y )\nb f ( y , x )\n", "line 1: expected 2 fields separated by tabs"),
        ("a.tsv", "1\ta\tA\tc\n", "line 1: there are 4 fields"),
        ("a.tsv", "Title\t\na\tA\nb\tB\n", "line 1 looks like a title"),
        ("a.csv", "Title,\n,\na,A\nb,B\n", "line 1 looks like a title"),
        ("a.tsv", "Title\t\t\na\tA\tc\nb\tB\tc\n", "line 1 looks like a title"),
        ("a.tsv", '"a"\t"A"\n"b"\t"B"\n', "line 1: every cell is in quotes"),
        ("a.tsv", 'a\tA\nb\t"say ""hi"""\n', "line 2: a cell has doubled quotes"),
        ("a.jsonl", '// rows\n["a", "A"]\n', "line 1: not valid JSON"),
        ("a.tsv", "a\tA\n\tB\n", "line 2: the input is empty"),
        ("a.tsv", "sentence\tamr\na\tA\n", "line 1: .*--output-column"),
        ("a.tsv", "en\tfr\tcategory\na\tA\tc\n", "line 1: .*--input-column"),
        ("a.tsv", "input\toutput\toutput\na\tA\tB\n", "line 1: .*could be the output"),
        ("a.tsv", "a\tA\ninput\toutput\nb\tB\n", "line 2 looks like a header, but line 1"),
        ("a.tsv", "input\toutput\na\tA\ninput\toutput\n", "line 3: the header is repeated"),
        ("a.tsv", "input\toutput\n", "has no examples"),
        ("a.tsv", "", "has no examples"),
        ("a.tsv", "a\tA\ncafé\tC\n".encode("cp1252"), "line 2: this is not UTF-8"),
        ("a.tsv", "a\tA\nb\tB\rc\tC\nd\tD\n", "line 2: there is a stray carriage return"),
        ("a.csv", "input,output\r\na\rb,B\r\n", "line 2: there is a stray carriage return"),
        ("a.txt", "IN: a OUT: A\nIN: b OUT: B\rIN: c OUT: C\n", "line 2: there is a stray"),
        ("a.xlsx", "a\tA\n", "as an Excel workbook"),
        ("a.csv", "input,output\na,f(x,y)\n", "line 2: .* found 3. Put quotes"),
        ("a.csv", 'input,output\na,"A\nb,B\n', "line 2: a quote is not closed"),
        ("a.csv", "a;f(x,y)\nb;f(y,x)\n", "both commas and semicolons"),
        ("a.txt", "IN: a OUT: A\nIN: b\n", "line 2: expected 'IN:"),
        ("a.jsonl", '["a", "A"]\n{"input": "b"}\n', "line 2: .*--output-column"),
        ("a.jsonl", '["a", "A"]\n["b", "B\n["c", "C"]\n', "line 2: not valid JSON"),
        ("a.jsonl", '{"input": "a", "output": null}', "line 1: the output is null"),
        ("a.jsonl", '{"input": ["a"], "output": "A"}', "line 1: the input is not a single value"),
        ("a.jsonl", '{"input": "a", "input": "b", "output": "A"}', "could be the input"),
        ("a.jsonl", r'["\ud800", "A"]', "line 1: the input has a broken"),
        ("a.json", '[["a", "A"],\n["b", "B"]', "line 2: not valid JSON"),
        ("a.json", '[["a", "A"]]\n[["b", "B"]]', "line 2: .*after the end"),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="deep"),
        ("a.parquet", "a\tA\n", "as Parquet"),
    ],
)
def test_errors_name_the_file_line_and_cause(write, name, text, message):
    with pytest.raises(DataError, match=f"{name}.*{message}"):
        pairs(write(name, text))


def test_workbooks(tmp_path):
    def saved(*rows):
        return workbook(tmp_path / "a.xlsx", rows=rows)

    today = datetime.date.today()
    titled = saved(["Robot"], [], [None, "Output", "Added", "Input"], [None, 7, today, "007"])
    assert list(read_examples(titled)) == [Example("007", "7", "", 4)]
    assert pairs(saved(["walk", '"W"'], ["um"])) == [("walk", '"W"'), ("um", "")]
    assert pairs(saved(["Sentence"], ["well, walk"]), unlabelled=True) == [("well, walk", "")]
    for rows, message in [
        ([["a", "A"], ["today", today]], "line 2: the cell that holds .* is a formula, a date"),
        ([["input", "output"], ["a", "A", "note"]], "line 2: there is text to the right"),
        ([["a"], ["b"]], "has one column"),
        ([], "has no examples"),
    ]:
        with pytest.raises(DataError, match=message):
            pairs(saved(*rows))


@given(st.lists(st.lists(st.text(max_size=4), min_size=2, max_size=2)), st.sampled_from([None, 1]))
def test_json_is_read_alike_wherever_its_blocks_end(rows, indent):
    text = json.dumps(rows, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cpg.limits.LINE_CHARACTERS", 130)
        records = list(json_records(iter(text), "a.json", Wanted("examples")))
    assert [record[:2] for record in records] == [(a.strip(), b.strip()) for a, b in rows]
    lines = [2 + 4 * index if indent else 1 for index in range(len(rows))]
    assert [record[3] for record in records] == lines


def test_columns_by_name_or_number(write):
    named = write("a.csv", "Title\nid,Code,English\n1,W W,walk twice\n2,L,look\n")
    assert pairs(named, input_column="english", output_column="code") == PAIRS
    bare = write("a.tsv", "1\tx\tW W\twalk twice\n2\tx\tL\tlook\n")
    assert pairs(bare, input_column="4", output_column="3") == PAIRS
    assert pairs(write("b.tsv", "W W\twalk twice\nL\tlook\n"), input_column="2") == PAIRS
    half = write("c.tsv", "sentence\tamr\nwalk twice\tW W\nlook\tL\n")
    assert pairs(half, output_column="2") == pairs(half, output_column="amr") == PAIRS
    for path, column, message in [
        (half, "french", "no column 'french' among 'sentence', 'amr'"),
        (bare, "french", "no header with a column 'french'"),
        (bare, "0", "no column 0"),
        (bare, "1", "the same column"),
    ]:
        with pytest.raises(DataError, match=message):
            pairs(path, input_column="1", output_column=column)


@pytest.mark.parametrize("name", ["a.txt", "a.tsv", "a.csv", "a.src"])
@pytest.mark.parametrize("header", ["", "Sentence\n"])
def test_plain_sentences_keep_their_commas(write, name, header):
    sentences = ["well, walk", 'say "a" ; b', "source , target , c"]
    path = write(name, header + "\n\n".join(sentences))
    assert pairs(path, unlabelled=True) == [(sentence, "") for sentence in sentences]


def test_sentences_that_could_be_columns(write):
    with pytest.raises(DataError, match="could separate columns"):
        pairs(write("a.csv", "well, walk\nnow, look\n"), unlabelled=True)
    for text in "input\nwell, walk\n", '"well, walk"\n':
        assert pairs(write("a.csv", text), unlabelled=True) == [("well, walk", "")]


def test_paired_files(write):
    source = write("a.src", "\ufeffa , b\r\n\r\num\r\n\r\n")
    with pytest.raises(DataError, match=r"a\.tgt"):
        pairs(source)
    write("a.tgt", "A\tB\n\n\n")
    assert list(read_examples(source)) == [Example("a , b", "A\tB", "", 1), ("um", "", "", 3)]
    for text, message in [
        ("A\n", r"a\.src, line 3: .*other ends"),
        ("A\n\nB\n\nC\n", r"other, line 5: .*a\.src ends"),
        ("A\nB\nC\n", "line 2: the input is empty"),
    ]:
        with pytest.raises(DataError, match=message):
            pairs(source, targets=write("other", text))


@pytest.mark.parametrize("name", ["p.txt", "p.tsv", "p.csv", "p.out", "p"])
@pytest.mark.parametrize(
    "lines",
    [
        ["", "* a ; f ( a , b )", "", '"a" , b', "source , target", "x", ""],
        ["f ( a , b )", "f ( b , a )"],
        ['{"command": "go", "target": "home"}'],
        ["", ""],
        [],
    ],
)
def test_one_prediction_a_line(write, name, lines):
    path = write(name, "".join(f"{line}\r\n" for line in lines))
    assert list(read_predictions(path)) == [(None, line) for line in lines]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("p.out", "a\tA\nb\t\nc\t\n", [("a", "A"), ("b", ""), ("c", "")]),
        ("p.tsv", "a\tA\t\nb\tB\t\n", [("a", "A"), ("b", "B")]),
        ("p.txt", "Prediction,gold,input\nA,G,a\n", [("a", "A")]),
        ("p.txt", "IN: a OUT: A\n", [("a", "A")]),
        ("p.txt", "f(a,b)\nf(b,a)\n", [(None, "f(a,b)"), (None, "f(b,a)")]),
        ("p.csv", 'prediction\n"f(a,b)"\n""\n', [(None, "f(a,b)"), (None, "")]),
        ("p.jsonl", '{"input": "a", "output": "G", "prediction": "A"}', [("a", "A")]),
        ("p.jsonl", '{"id": 1, "prediction": "A"}', [(None, "A")]),
        ("p.json", '["A", ""]', [(None, "A"), (None, "")]),
    ],
)
def test_predictions_in_other_forms(write, name, text, expected):
    assert list(read_predictions(write(name, text))) == expected


@pytest.mark.parametrize(
    ("name", "text", "candidates"),
    [
        ("p.tsv", "a\tA\tX\n", "columns 2, 3"),
        ("p.jsonl", '["a", "A", "X"]', "columns 2, 3"),
        ("p.csv", "input,gold,model_output\na,A,X\n", "'gold', 'model_output'"),
        ("p.csv", "input,output,t5\na,A,X\n", "'output', 't5'"),
        ("p.csv", "input,pred,prediction\na,A,X\n", "'pred', 'prediction'"),
        ("p.jsonl", '{"input": "a", "target": "A", "generated": "X"}', "'target', 'generated'"),
        ("p.csv", "id,input,gold\n1,a,X\n", "'gold'"),
    ],
)
def test_gold_outputs_are_not_taken_for_predictions(write, name, text, candidates):
    path = write(name, text)
    with pytest.raises(DataError, match=f"holds the predictions, among {candidates}"):
        list(read_predictions(path))
    assert list(read_predictions(path, output_column="3")) == [("a", "X")]


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.json"])
def test_long_rows(write, name):
    rows = [("a", "A " * 100_000 + "Z"), ("b", "B")]
    lines = "".join({"a.tsv": "\t"}.get(name, ",").join(row) + "\n" for row in rows)
    assert pairs(write(name, json.dumps(rows) if name == "a.json" else lines)) == rows


@pytest.mark.parametrize("name", ["a.tsv", "a.json"])
def test_a_large_file_is_not_held_in_memory(write, name, monkeypatch):
    monkeypatch.setattr("cpg.limits.LINE_CHARACTERS", 100_000)
    rows = [("a " * 2000, "A")] * 5000
    text = json.dumps(rows) if name == "a.json" else "\n".join(map("\t".join, rows))
    path = write(name, text)
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_examples(path)) == len(rows)
        assert tracemalloc.get_traced_memory()[1] < len(text) / 2
    finally:
        tracemalloc.stop()


def test_heavy_libraries_are_imported_only_when_used():
    names = "io.read", "io.download", "io.export", "execution.workers"
    modules = ", ".join(f"cpg_data.{name}" for name in names)
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"polars", "datasets", "requests", "openpyxl", "distributed", "multiprocessing"}
    assert heavy.isdisjoint(loaded)


PIECES = [
    *'\t\t\n\n\r,,;|"\' []{}:#=é\ufeff\0\x1c', "input", "output", "prediction", "category", "a",
    "1", "null", "sep=", "IN: ", " OUT: ", '"input"', '"output"', '{"input": "a", "output": "b"}',
]  # fmt: skip


@settings(max_examples=4 * settings().max_examples)
@given(
    text=st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.binary(max_size=20),
    name=st.sampled_from(["a.tsv", "a.csv", "a.json", "a.jsonl", "a.txt"]),
    column=st.sampled_from([None, None, "2", "a"]),
)
def test_any_file_gives_rows_or_a_clear_error(write, text, name, column):
    path = write(name, text)
    for rows in (
        read_examples(path, output_column=column),
        read_examples(path, input_column=column, unlabelled=True),
        read_predictions(path, output_column=column),
    ):
        try:
            assert all(row[1] is None or row[1] == row[1].strip() for row in rows)
        except CPGError as error:
            assert name in str(error)
