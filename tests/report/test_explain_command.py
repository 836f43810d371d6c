import itertools
import json
from xml.etree import ElementTree

from report_tasks import model_of, small_task

from cpg import learn, parse_grammar
from cpg_data.report.derivation import derivation_svg


def test_explain_names_programs_outputs_and_teachers(tmp_path, sh):
    model_of(small_task(tmp_path)[0]).save(tmp_path / "m.json")
    printed = sh('cpg explain --model m.json "jump twice after look" --svg tree.svg').stdout
    drawn = " ".join(ElementTree.parse(tmp_path / "tree.svg").getroot().itertext())
    for text in "x twice -> x x", "walk after look", "LOOK JUMP JUMP":
        assert text in printed
        assert text in drawn
    refused = json.loads(sh('cpg explain --model m.json "very walk" --json', 1).stdout)
    assert (refused["output"], refused["reason"]) == (
        None,
        "No example taught the rule very. To settle it, add an example for: very walk",
    )
    assert "Unknown word 'dax'" in sh("cpg explain --model m.json dax", 1).stderr


def test_no_two_boxes_overlap_and_all_are_in_the_picture(tmp_path):
    model = model_of(small_task(tmp_path)[0])
    explanation = model.explain("slowly jump twice twice after look twice")
    root = ElementTree.fromstring(derivation_svg(model, explanation))
    boxes = []
    for group in root.iterfind(".//{*}g[@transform]"):
        x, y = map(float, group.get("transform").removeprefix("translate(")[:-1].split())
        frame = group.findall("{*}rect")[-1]
        boxes.append((x, y, x + float(frame.get("width")), y + float(frame.get("height"))))
    assert len(boxes) == len(explanation.parts)
    assert all(0 < b[0] < b[2] < float(root.get("width")) for b in boxes)
    assert all(0 < b[1] < b[3] < float(root.get("height")) for b in boxes)
    for a, b in itertools.combinations(boxes, 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]


def test_a_sentence_2000_deep_is_explained_and_reported(tmp_path, sh):
    grammar = 'start: "very" start -> very | "big" -> big\n%ignore " "'
    train = [("big", "B"), ("very big", "V B"), ("very very big", "V V B")]
    deep = "very " * 2000 + "big"
    learn(parse_grammar(grammar), train).save(tmp_path / "m.json")
    printed = sh(f'cpg explain --model m.json "{deep}" --svg tree.svg').stdout
    assert printed.endswith("V " * 2000 + "B\n")
    assert len(ElementTree.parse(tmp_path / "tree.svg").findall(".//{*}g[@transform]")) == 2001
    small_task(tmp_path, [(deep, "V " * 2000 + "B"), ("very " + deep, "B")], train, grammar)
    depths = json.loads(sh("cpg eval small --json").stdout)["splits"]["test"]["depths"]
    assert {depth: each["right"] for depth, each in depths.items()} == {"2000": 1, "2001": 0}
