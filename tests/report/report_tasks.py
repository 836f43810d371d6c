"""A small task for the tests of reports."""

from row_files import write_rows

from cpg import learn
from cpg_data.execution.workers import Workers
from cpg_data.tasks.task import load_task
from cpg_data.workspace.workspace import Workspace

GRAMMAR = """
start: phrase | phrase "and" phrase -> and | phrase "after" phrase -> after
phrase: ACTION | phrase "twice" -> twice | "slowly" ACTION -> slowly | "very" ACTION -> very
ACTION: "walk" | "look" | "jump"
%ignore " "
"""
PHRASES = {
    f"{before}{action}{after}": " ".join([written.format(action.upper())] * times)
    for action in ("walk", "look", "jump")
    for before, written in (("", "{}"), ("slowly ", "{} WAIT"))
    for after, times in (("", 1), (" twice", 2))
}
ROWS = [
    *PHRASES.items(),
    *((f"{a} and {b}", f"{x} {y}") for a, x in PHRASES.items() for b, y in PHRASES.items()),
    *((f"{a} after {b}", f"{y} {x}") for a, x in PHRASES.items() for b, y in PHRASES.items()),
]
TEACH = ["walk", "look", "jump", "walk twice", "slowly walk", "walk and look", "walk after look"]
TRAIN = [(sentence, dict(ROWS)[sentence]) for sentence in TEACH]


def small_task(root, test=ROWS, train=TRAIN, grammar=GRAMMAR, settings=""):
    folder = root / "small"
    folder.mkdir(exist_ok=True)
    (folder / "grammar.lark").write_text(grammar)
    write_rows(folder / "train.tsv", train)
    write_rows(folder / "test.tsv", test)
    splits = '[splits]\ntrain = { file = "train.tsv" }\ntest = { file = "test.tsv" }\n'
    (folder / "task.toml").write_text(splits + settings, encoding="utf-8")
    return load_task(folder), Workspace(root, Workers(jobs=1))


def model_of(task, train=TRAIN):
    return learn(task.grammar, train, semantics=task.semantics)
