"""The exact learner beside clingo, which minimises the same objective on generated tasks.

Tokens are single capitals that spell no word, and no rule is a unit rule. So nothing computes, and
the only costs are those of constants, repeats, drops and empty programs.
"""

from contextlib import suppress
from functools import cache
from random import Random
from typing import NamedTuple

import clingo
import pytest

from cpg import UnsettledError, learn, parse_grammar
from cpg.learn.exact.copy.costs import DROP, EMPTY, REPEAT, RUN
from cpg.learn.exact.problem import MARGIN
from cpg.programs.copy.program import templates_of

SEEDS = [*range(22), 273, 390, 413]
MOST_SEARCH_STEPS = 10_000  # It keeps the test short. A search that is cut short must be safe too.
RULES, WORDS, TOKENS = "fghijk", "abc", "PQRXY"
LONGEST_LABEL, MOST_CHILDREN = 6, 2
# There is room to write a whole label, and also to copy and repeat children that write nothing.
MOST_STEPS = LONGEST_LABEL + MOST_CHILDREN + MARGIN

ENCODING = f"""
% A module has a program if some row writes it. A step is a token or the number of a child.
written(Root) :- row(Root, _).
written(Child) :- written(Node), node(Node, _, M), step(M, _, C), child(Node, C, Child).
used(M) :- written(Node), node(Node, _, M).
1 {{ length(M, 0..{MOST_STEPS}) }} 1 :- used(M).
has_step(M, 0..K-1) :- length(M, K).
1 {{ step(M, K, T) : token(_, _, T); step(M, K, C) : slot(M, C) }} 1 :- has_step(M, K).

% The first K steps of the node write its row's label from I to J.
upto(Node, 0, I, I) :- node(Node, Root, _), row(Root, End), I = 0..End.
upto(Node, K+1, I, J+1) :-
    upto(Node, K, I, J), node(Node, Root, M), step(M, K, T), token(Root, J, T).
upto(Node, K+1, I, L) :-
    upto(Node, K, I, J), node(Node, _, M), step(M, K, C), child(Node, C, Child), span(Child, J, L).
span(Node, I, J) :- upto(Node, K, I, J), node(Node, _, M), length(M, K).
:- row(Root, End), not span(Root, 0, End).

slot(M, C) :- node(Node, _, M), child(Node, C, _).
:~ step(M, K, T), token(_, _, T). [{RUN}, run, M, K]
:~ step(M, K, C), slot(M, C), step(M, Earlier, C), Earlier < K. [{REPEAT}, repeat, M, K]
:~ used(M), slot(M, C), not step(M, _, C). [{DROP}, drop, M, C]
:~ length(M, 0), not slot(M, _). [{EMPTY}, empty, M]
#show length/2. #show step/3.
"""


class Task(NamedTuple):
    children: dict  # The types of each module's children. A word has none.
    rows: dict  # The label of each tree. A tree is a module followed by its children.
    unseen: list


def sentence(tree):
    module, *children = tree
    return " ".join([module, *map(sentence, children)])


def output(programs, tree):
    """The tokens, or a KeyError if a module that is written has no program."""
    module, *children = tree
    tokens = []
    for step in programs[module]:
        tokens += [step] if isinstance(step, str) else output(programs, children[step])
    return tokens


def random_program(rng, arity):
    if not arity:
        return rng.choices(TOKENS, k=rng.choice([0, 1, 1, 1, 1, 2]))
    steps = [child for child in range(arity) for _ in range(rng.choice([0, 1, 1, 1, 1, 1, 2]))]
    steps += rng.choices(TOKENS, k=rng.choice([0, 1, 1]))
    return rng.sample(steps, len(steps))


def random_tree(rng, children, symbol, depth):
    if symbol == "W":
        return (rng.choice(WORDS),)
    rules = [m for m in children if m in RULES and (depth or "s" not in children[m])]
    rule = rng.choice(rules)
    return (rule, *(random_tree(rng, children, each, depth - 1) for each in children[rule]))


def random_task(seed):
    """Each rule starts with its own name, so a sentence has one parse."""
    rng = Random(seed)
    bodies = ["W", rng.choice(["s", "sW", "ss"])]
    bodies += rng.choices(["", "W", "WW", "s", "sW", "Ws", "ss"], k=rng.randint(1, 4))
    children = dict(zip(RULES, bodies)) | dict.fromkeys(WORDS, "")
    truth = {module: random_program(rng, len(types)) for module, types in children.items()}
    trees = dict.fromkeys(random_tree(rng, children, "s", rng.randint(0, 2)) for _ in range(100))
    short = [tree for tree in trees if len(output(truth, tree)) <= LONGEST_LABEL]
    rows = {tree: output(truth, tree) for tree in short[: rng.randint(4, 12)]}
    return Task(children, rows, [tree for tree in trees if tree not in rows])


def grammar_text(task):
    rules = [f'"{m}" {" ".join(types)} -> {m}' for m, types in task.children.items() if m in RULES]
    return "s: " + " | ".join(rules) + "\nW: " + " | ".join(f'"{word}"' for word in WORDS)


def node_facts(tree, name, root):
    module, *children = tree
    yield f"node({name}, {root}, {module})."
    for number, child in enumerate(children):
        yield f"child({name}, {number}, ({name}, {number}))."
        yield from node_facts(child, f"({name}, {number})", root)


def programs_of(answer):
    atoms = sorted(answer.symbols(shown=True))
    programs = {atom.arguments[0].name: [] for atom in atoms}
    for module, _, step in (atom.arguments for atom in atoms if atom.name == "step"):
        is_token = step.type == clingo.SymbolType.String
        programs[module.name].append(step.string if is_token else step.number)
    return programs


def solve(task):
    """The least cost, and every fit that costs at most MARGIN more."""
    facts = []
    for root, (tree, label) in enumerate(task.rows.items()):
        facts += [f"row({root}, {len(label)}).", *node_facts(tree, root, root)]
        facts += [f'token({root}, {at}, "{token}").' for at, token in enumerate(label)]
    control = clingo.Control(["--warn=none", "--models=0"])
    control.add(ENCODING + "\n".join(facts))
    control.ground()
    with control.solve(yield_=True) as answers:
        optimum = min(sum(answer.cost) for answer in answers)
    control.configuration.solve.opt_mode = f"enum,{optimum + MARGIN}"
    with control.solve(yield_=True) as answers:
        return optimum, [programs_of(answer) for answer in answers]


def cost_of(model, task):
    """A module that is only ever dropped has no template, and costs nothing."""
    cost = 0
    for module, program in model.programs.items():
        arity = len(task.children.get(module, ""))
        for template in templates_of(program):
            copies = [step for step in template.steps if isinstance(step, int)]
            constants = [step for step in template.steps if not isinstance(step, int)]
            cost += RUN * len(" ".join(constants).split())
            cost += REPEAT * (len(copies) - len(set(copies))) + DROP * (arity - len(set(copies)))
            if not arity and not template.steps:
                cost += EMPTY
    return cost


def translations(model, trees):
    found = {}
    for tree in trees:
        try:
            found[tree] = model.translate(sentence(tree)).split()
        except UnsettledError:
            continue
    return found


def learned(task):
    rows = [(sentence(tree), " ".join(label)) for tree, label in task.rows.items()]
    grammar = parse_grammar(grammar_text(task))
    return learn(grammar, rows, time_limit=600, step_limit=MOST_SEARCH_STEPS)


@cache
def both_answers(seed):
    task = random_task(seed)
    return task, learned(task), *solve(task)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_model_that_is_proved_simplest_costs_the_optimum(seed):
    task, model, optimum, _ = both_answers(seed)
    if model.signature["proved_simplest"]:
        assert translations(model, task.rows) == task.rows
        assert cost_of(model, task) == optimum


@pytest.mark.parametrize("seed", SEEDS)
def test_no_fit_within_the_margin_translates_differently(seed):
    task, model, _, fits = both_answers(seed)
    for tree, tokens in translations(model, task.unseen).items():
        for fit in fits:
            with suppress(KeyError):
                assert output(fit, tree) == tokens, (sentence(tree), fit)


def test_enough_is_proved_and_translated_for_the_comparison_to_count():
    answers = [both_answers(seed) for seed in SEEDS]
    proved = [model for _, model, _, _ in answers if model.signature["proved_simplest"]]
    translated = [len(translations(model, task.unseen)) for task, model, _, _ in answers]
    assert len(proved) >= len(SEEDS) / 2
    assert sum(translated) >= 5 * len(SEEDS)
