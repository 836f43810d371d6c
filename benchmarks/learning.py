"""The exact learner and `ask`, on generated tasks and on the benchmarks."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from random import Random
from statistics import median
from typing import Any

from languages import LANGUAGES, language
from synthetic import STYLES, operators, synthetic
from timing import timed

from cpg import Copy, Example, LearningError, Model, Parser, UnsettledError, learn, parse_grammar
from cpg.learn.ask import worth_labelling
from cpg.learn.cases import Case, parse_cases
from cpg_data.tasks.task import load_task
from cpg_data.workspace.build import build
from cpg_data.workspace.workspace import Workspace

SECONDS = 5


def measure() -> list[dict[str, Any]]:
    space = Workspace()
    twelve = [partial(synthetic, **style) for name, style in STYLES.items() if name != "lists"]
    written = [partial(language, name, spaced=s) for name in LANGUAGES for s in (True, False)]
    task = load_task("scan")
    scan = {row.input: row.output for s in build(task, space).values() for row in s.examples()}
    return [
        _generated("12 random rules", [*twelve, operators], seeds=8),
        _generated("small languages", written, seeds=2),
        _thin(),
        _cogs(space),
        _covers(task.grammar, task.semantics, scan, "as in the paper", 200),
        _covers(task.grammar, Copy(), scan, "constants allowed", 20),
        _asked(task.grammar, task.semantics, scan, "as in the paper"),
        _asked(task.grammar, Copy(), scan, "constants allowed"),
    ]


def outcomes(model: Model, pairs: Any) -> Counter[str]:
    """How many outputs are right, wrong, and refused."""
    found: Counter[str] = Counter()
    for sentence, output in pairs:
        try:
            found["right" if model.translate(sentence) == output else "wrong"] += 1
        except UnsettledError:
            found["refused"] += 1
    return found


def interview(
    grammar: Any, semantics: Any, answer: Callable[[str], str], pool: Any = None, first: Any = ()
) -> Any:
    """Answer all that `ask` lists, until it lists nothing. The model, and the answers."""
    answers = [Example(*row) for row in first]
    model = learn(grammar, first, semantics=semantics) if first else Model(grammar, semantics, {})
    while questions := worth_labelling(model, answers, pool):
        answers += [Example(question, answer(question)) for question in questions]
        model = learn(grammar, answers, semantics=semantics)
    return model, answers


def _row(name: str, seconds: float, target: str, met: bool) -> dict[str, Any]:
    return {"name": name, "seconds": seconds, "target": target, "met": met}


def _generated(kind: str, makers: list[Any], seeds: int) -> dict[str, Any]:
    times, outputs, tasks = [], Counter(), len(makers) * seeds
    for task in (make(1000 + seed) for make in makers for seed in range(seeds)):
        grammar, examples = parse_grammar(task.lark), task.examples(60)
        start = time.perf_counter()
        with contextlib.suppress(LearningError):
            model = learn(grammar, examples, time_limit=SECONDS)
            times.append(time.perf_counter() - start)
            outputs += outcomes(model, task.examples(30, 30, 100))
    name = (
        f"Median of {tasks} tasks ({kind}, 60 examples): {len(times)} learned within {SECONDS} s; "
        f"of {outputs.total():,} longer sentences {outputs['wrong']} wrong, "
        f"{outputs['refused']} refused"
    )
    met = len(times) == tasks and not outputs["wrong"]
    return _row(name, median(times), f"all within {SECONDS} s, none wrong", met)


def thin_task(seed: int) -> tuple[Any, list[Any], list[Any]]:
    """A grammar of ten rules, the simplest row of each rule and word, and 300 rows to test."""
    style = STYLES[("plain", "drops and repeats", "glued")[seed % 3]]
    task = synthetic(seed, rules=10, **style)
    grammar, rows = parse_grammar(task.lark), task.examples(300)
    cases, _ = parse_cases([Example(*row) for row in rows], Parser(grammar))
    first = {}
    for case in cases:
        for node in case.nodes:
            if node.module:
                first.setdefault(node.module, case.example)
    return grammar, list(dict.fromkeys(first.values())), rows


def _thin(tasks: int = 30) -> dict[str, Any]:
    times, outputs, spoiled = [], Counter(), 0
    for grammar, examples, rows in map(thin_task, range(9000, 9000 + tasks)):
        model, seconds = timed(learn, grammar, examples)
        found = outcomes(model, rows)
        times.append(seconds)
        outputs += found
        if found["wrong"]:
            spoiled += 1
    name = (
        f"Median of {tasks} tasks (10 random rules, one example of each rule and word): of "
        f"{outputs.total():,} sentences {outputs['refused']:,} refused, and {outputs['wrong']} "
        f"wrong in {spoiled} tasks"
    )
    return _row(name, median(times), "none wrong", not spoiled)


def _cogs(space: Workspace) -> dict[str, Any]:
    task = load_task("cogs")
    rows = list(build(task, space, ["train"])["train"].examples("parsed"))
    start = time.perf_counter()
    learn(task.grammar, rows, semantics=task.semantics)
    seconds = time.perf_counter() - start
    return _row(f"Exact learner, {len(rows):,} COGS sentences", seconds, "under 10 s", seconds < 10)


def _covers(
    grammar: Any, semantics: Any, scan: dict[str, str], kind: str, count: int
) -> dict[str, Any]:
    """Random sentences, each kept if it has a new module, until all are covered."""
    rng, parser, pairs = Random(0), Parser(grammar), list(scan.items())
    modules = {s: {node.module for node in Case(Example(s, ""), parser).nodes} for s in scan}
    wanted = set().union(*modules.values())
    outputs, start = Counter(), time.perf_counter()
    for _ in range(count):
        cover, covered = [], set()
        while covered != wanted:
            if not modules[(pair := rng.choice(pairs))[0]] <= covered:
                cover.append(pair)
                covered |= modules[pair[0]]
        outputs += outcomes(learn(grammar, cover, semantics=semantics), rng.sample(pairs, 300))
    name = (
        f"{count} random covering sets of SCAN, {kind}: of {outputs.total():,} outputs "
        f"{outputs['wrong']} wrong, {outputs['refused']:,} refused"
    )
    return _row(name, time.perf_counter() - start, "none wrong", not outputs["wrong"])


def _asked(grammar: Any, semantics: Any, scan: dict[str, str], kind: str) -> dict[str, Any]:
    start = time.perf_counter()
    model, answers = interview(grammar, semantics, scan.__getitem__)
    seconds = time.perf_counter() - start
    right = outcomes(model, scan.items())["right"]
    name = f"ask on SCAN, {kind}: {len(answers)} questions, {right:,} of {len(scan):,} right"
    met = len(answers) <= 14 and right == len(scan)
    return _row(name, seconds, "100% in at most 14 questions", met)
