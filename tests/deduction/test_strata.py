"""Generated stratified programs beside clingo, and pruned graphs beside whole ones."""

import random

import clingo
import pytest

from cpg.deduction import Item, Program

SIGNS = ["<", "<=", ">", ">=", "!=", "="]
AGGREGATES = {"+=": "#sum", "min=": "#min", "max=": "#max"}


def random_body(rng, positive, negative):
    """Conditions on X, Y and Z, in any order, which both languages spell alike."""
    body = [f"{rng.choice(positive)}(X, Y)", f"{rng.choice(positive)}({rng.choice('XY')}, Z)"]
    spellings = ["X", "Y", "Z", "X + 1", "Y - Z", "2 * Z", "1"]
    for _ in range(rng.randint(0, 2)):
        a, b = rng.choices(spellings, k=2)
        body.append(
            rng.choice(
                [
                    f"{a} {rng.choice(SIGNS)} {b}",
                    f"not {rng.choice(negative)}({a}, {rng.choice([b, '_'])})",
                    f"{rng.choice(positive)}({a}, {b})",
                ]
            )
        )
    rng.shuffle(body)
    return ", ".join(body)


def random_programs(seed):
    """The same program in both languages. For clingo, an item's value is its last argument."""
    rng = random.Random(seed)
    facts = [f"e({a}, {b})." for a in range(-1, 4) for b in range(4) if rng.random() < 0.4]
    ours, theirs, lower, weighted = facts.copy(), facts.copy(), ["e"], []
    for layer in range(3):
        names = [f"p{layer}", f"q{layer}"]
        for name in [*names, *rng.choices(names, k=2)]:
            head = f"{name}({', '.join(rng.sample('XYZ', 2))})"
            rule = f"{head} :- {random_body(rng, lower + rng.sample(names, layer % 2 + 1), lower)}"
            test = f"{rng.choice(SIGNS)} {rng.randint(0, 3)}"
            if weighted and rng.random() < 0.3:
                ours.append(f"{rule}, {weighted[-1]}(Y) {test}.")
                theirs.append(f"{rule}, {weighted[-1]}(Y, V), V {test}.")
            else:
                ours.append(f"{rule}.")
                theirs.append(f"{rule}.")
        lower += names
        name, operator = f"w{layer}", rng.choice(list(AGGREGATES))
        body = random_body(rng, lower, lower)
        weights = ["1", "Y", "Y - Z"]
        if weighted:
            weights += ["V", "V + Z", "V * Y", "Z - V"]
        weight = rng.choice(weights)
        ours.append(f"{name}(X) {operator} {body}, {weight.replace('V', f'w{layer - 1}(Z)')}.")
        if "V" in weight:
            body += f", w{layer - 1}(Z, V)"
        theirs.append(f"use{layer}(X, {weight}, Y, Z) :- {body}.")
        total = f"{AGGREGATES[operator]} {{ W, Y, Z : use{layer}(X, W, Y, Z) }}"
        theirs.append(f"{name}(X, S) :- use{layer}(X, _, _, _), S = {total}.")
        weighted.append(name)
    rng.shuffle(ours)
    return "\n".join(ours), "\n".join(theirs)


def clingo_answers(text):
    control = clingo.Control(["--warn=none"])
    control.add(text)
    control.ground()
    answers = {}
    with control.solve(yield_=True) as models:
        for atom in next(iter(models)).symbols(atoms=True):
            args = tuple(arg.number for arg in atom.arguments)
            if atom.name[0] in "pq":
                answers[Item(atom.name, args)] = True
            elif atom.name[0] == "w":
                answers[Item(atom.name, args[:1])] = args[1]
    return answers


def test_stratified_programs_match_clingo():
    names = set()
    for seed in range(100):
        ours, theirs = random_programs(seed)
        answers = Program(ours).solve().query()
        assert answers == clingo_answers(theirs), ours
        names.update(item.name for item in answers)
    assert len(names) == 9


def test_each_use_of_a_rule_with_several_recursive_factors_counts_once():
    """The ways to bracket a row of steps are counted by the Catalan numbers."""
    program = Program("s(I, I + 1) += step(I). s(I, K) += t(I, J) * s(J, K). t(I, J) += s(I, J).")
    assert program.add("step", range(11)).solve().value("s(0, 11)") == 16796


@pytest.mark.parametrize(
    ("operator", "product", "weights", "semiring"),
    [
        ("min=", "+", [0, 0.1, 0.2, 0.3, 1e-17, 1e17], None),
        ("min=", "+", [0.1, 0.2, 0.3], "forest"),
        ("max=", "*", [0.1, 0.5, 0.2, 1], None),
        ("max=", "+", [0, -1, -2], None),
    ],
)
def test_pruning_changes_no_value(monkeypatch, operator, product, weights, semiring):
    rules = f"""
        way(U, V) {operator} road(U, V). way(U, V) {operator} ferry(V, U).
        far(0). far(V) {operator} far(U) {product} way(U, V).
        far(V) {operator} far(U) {product} ferry(U, V).
        both(V) {operator} far(V) {product} far(V - 1).
    """
    pruned, whole = 0, 10**9  # Thresholds that every graph passes, and that none does.
    edges = {pruned: 0, whole: 0}
    for seed in range(15):
        rng, program = random.Random(seed), Program(rules)
        for name in ("road", "ferry"):
            pairs = [(rng.randrange(8), rng.randrange(8)) for _ in range(15)]
            program.add(name, {pair: rng.choice(weights) for pair in pairs})
        results = []
        for threshold in edges:
            monkeypatch.setattr("cpg.deduction.rules.pruning.WORTH_PRUNING", threshold)
            solution = program.solve(semiring)
            answers = solution.query()
            results.append((answers, [p[0].value for p in solution.proofs_of(answers, 1)]))
            network = next(iter(solution._valuation._networks.values()))
            edges[threshold] += sum(map(len, network.graph))
        assert results[0] == results[1]
    assert edges[whole] - edges[pruned] > 100
