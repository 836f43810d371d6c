"""The shipped programs and token alignment, against answers worked out in other ways."""

import math
import random
from functools import cache

import pytest

from cpg.deduction import Program, align, shipped_programs
from cpg.errors import LimitError

EXAMPLES = {
    "cky": True,
    "cky-log": pytest.approx(math.log(0.00432)),
    "cky-viterbi": pytest.approx(0.3 * 0.4 * 0.6 * 0.3 * 0.2),
    "edit-alignment": (2, tuple("b b sub a o n n a a n n ins z a a".split(" "))),  # noqa: SIM905
    "edit-distance": 2,
    "edit-symbol-costs": 1.5,
    "edit-transposition": 1,
    "reachability": True,
    "shortest-path": 10,
}


def distance(x, y, sub=lambda a, b: 1, insert=lambda b: 1, delete=lambda a: 1, swap=math.inf):
    @cache
    def rest(i, j):
        options = []
        if i < len(x):
            options.append(delete(x[i]) + rest(i + 1, j))
        if j < len(y):
            options.append(insert(y[j]) + rest(i, j + 1))
        if len(options) == 2:
            options.append((0 if x[i] == y[j] else sub(x[i], y[j])) + rest(i + 1, j + 1))
        if len(x[i : i + 2]) == 2 and x[i : i + 2] == y[j : j + 2][::-1]:
            options.append(swap + rest(i + 2, j + 2))
        return min(options, default=0)

    return rest(0, 0)


def pairs_of_strings(count, longest):
    rng = random.Random(0)
    for _ in range(count):
        yield ["".join(rng.choices("abc", k=rng.randint(0, longest))) for _ in "xy"]


def editing(name, x, y):
    program = Program.shipped(name).add("xlen", [len(x)]).add("ylen", [len(y)])
    return program.add("x", zip(x, range(1, 99))).add("y", zip(y, range(1, 99)))


@pytest.mark.parametrize("name", shipped_programs())
def test_example(name):
    program = Program.shipped(name, example=True)
    assert program.undefined() == []
    assert program.solve().value() == EXAMPLES[name]


def test_the_example_graph_reaches_every_vertex_but_one():
    reached = Program.shipped("reachability", example=True).solve().query("reachable(X)")
    assert [item.args[0] for item in reached] == ["a", "b", "d", "e"]


def test_edit_distances():
    rng = random.Random(0)
    for x, y in pairs_of_strings(30, 6):
        assert editing("edit-distance", x, y).solve().value() == distance(x, y)
        assert editing("edit-transposition", x, y).solve().value() == distance(x, y, swap=1)
        sub = {(a, b): rng.randint(1, 9) for a in "abc" for b in "abc"}
        insert, delete = ({a: rng.randint(1, 5) for a in "abc"} for _ in range(2))
        program = editing("edit-symbol-costs", x, y).add("subcost", sub)
        program.add("inscost", insert).add("delcost", delete)
        expected = distance(x, y, lambda *pair, sub=sub: sub[pair], insert.get, delete.get)
        assert program.solve().value() == expected


def test_the_forest_holds_every_tied_alignment():
    program = Program.shipped("edit-alignment").add("xlen", [2]).add("ylen", [1])
    program.add("x", {("a", 1): (0, "a"), ("b", 2): (0, "b")}).add("y", {("c", 1): (0, "c")})
    cost, alignments = program.solve("forest").value()
    assert (cost, set(map(" ".join, alignments))) == (2, {"del a sub b c", "sub a c del b"})
    assert [cost for cost, _ in program.solve("4-best").value()] == [2, 2, 3, 3]


def trees(symbol, words, unary, binary):
    """The probability of each tree."""
    if len(words) == 1:
        return [unary[symbol, words]]
    return [
        p * a * b
        for (head, left, right), p in binary.items()
        if head == symbol
        for cut in range(1, len(words))
        for a in trees(left, words[:cut], unary, binary)
        for b in trees(right, words[cut:], unary, binary)
    ]


def parsing(name, words, unary, binary, scale=float):
    program = Program.shipped(name).add("word", zip(words, range(1, 99)))
    for predicate, rules in (("unary", unary), ("binary", binary)):
        program.add(predicate, {rule: scale(p) for rule, p in rules.items()})
    return program.add("length", [len(words)])


@pytest.mark.parametrize("seed", range(15))
def test_cky_matches_listing_the_trees(seed):
    rng = random.Random(seed)
    unary = {(symbol, word): rng.random() for symbol in "ST" for word in "ab"}
    binary = {tuple(rng.choices("ST", k=3)): rng.random() for _ in range(3)}
    problem = "".join(rng.choices("ab", k=rng.randint(1, 5))), unary, binary
    expected = sorted(trees("S", *problem), reverse=True)
    assert parsing("cky", *problem).solve().value() == bool(expected)
    assert parsing("cky", *problem).solve("counting").value() == len(expected)
    assert parsing("cky", *problem).solve("inside").value() == pytest.approx(sum(expected))
    for name, scale, back in (("cky-viterbi", float, float), ("cky-log", math.log, math.exp)):
        solution = parsing(name, *problem, scale).solve()
        assert back(solution.value()) == pytest.approx(max(expected, default=0))
        assert [back(p.value) for p in solution.proofs("goal", 3)] == pytest.approx(expected[:3])


def test_alignment_is_a_cheapest_one():
    shifted = ["a" * 20 + "bc" * 20, "bc" * 20 + "a" * 20]  # Far from the diagonal.
    for x, y in [*pairs_of_strings(150, 30), shifted]:
        pairs = align(x, y)
        assert ["".join(filter(None, side)) for side in zip(*pairs, (None, None))] == [x, y]
        assert sum(a != b for a, b in pairs) == distance(x, y)


def test_alignment_refuses_only_long_differences():
    same = ["a"] * 5000
    assert align([*same, "b", *same], same * 2).count(("b", None)) == 1
    with pytest.raises(LimitError):
        align(same, ["b"] * 5000)
