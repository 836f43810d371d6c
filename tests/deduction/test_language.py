"""Rule programs as a user types them: their values, and the errors for bad ones."""

import itertools
import math
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpg.deduction import Item, Program, Semiring
from cpg.errors import CPGError, DeductionError, LimitError

ROADS = "far(0) min= 0. far(V) min= far(U) + road(U, V).\n"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (ROADS + "road(0, 7) := 3. goal min= far(7).", 3),
        (ROADS + "road(0, 1) := 1. road(0, 2) := 4. road(2, 1) := -5. goal min= far(1).", -1),
        (ROADS + "road(1, 7) := 3. goal min= far(7).", math.inf),
        ("goal min = a + 2 + b. % comment\n a := 1.5. b = 1e1.", 13.5),
        ("goal :- a, b. a. b := true.", True),
        ("goal :- a, b. a. b := false.", False),
        ("goal :- a. a :- goal.", False),
        ("goal max= a × b. goal max= 0.1. a := 0.5. b := 0.5.", 0.25),
        ("goal max= a + b. a := -1. b := -2.", -3),
        ("goal max= s(X). s(1) := -4. s(2) := -2.", -2),
        ("goal max= 0.5. goal max= 2 * x. x max= 0.5 * goal.", 0.5),
        ("goal += 1. goal += 1. goal += 0.5 * a. a := 3.", 3.5),
        ("goal += a * a. a := 100000000000000000001.", 100000000000000000001**2),
        ('goal :- w("the", "é, (x)"). w(the, "\\u00e9, (x)").', True),
        ('goal :- w(7). w("7").', False),
        ("goal += e(_, _). e(1, 2). e(3, 3).", 2),
        ("goal += e(X, X). e(1, 2). e(3, 3).", 1),
        ("goal += e(2 * X + 1) * v(X). e(5). e(6). e(a). v(2) := 7. v(3) := 9.", 7),
        ("goal :- h(-3). h(X) :- e(-X). e(3).", True),
        ("goal :- h(4). h(J) :- sum(I + J), one(I). sum(5). one(1).", True),
        ("goal :- h(8). h((X + 1) * (X - 1)) :- e(X). e(3).", True),
        ("f(0) += 1. f(1) += 1. f(N) += f(N-1) * n(N). f(N) += f(N-2) * n(N).\n"
         "n(2). n(3). n(4). n(5). goal += f(5).", 8),
        ('goal min= a + (1, "mid") + b. a := (1, "left"). b := (0, "right").',
         (2, ("left", "mid", "right"))),
        # Named constants.
        ("source := 1. goal min= road(source, 2). road(1, 2) := 6. road(\"source\", 2) := 1.", 6),
        (ROADS + "road(0, end) := 3. goal min= far(7). end = 7.", 3),
        ("n := 3. f(2) := 5. f(6) := 7. goal += f(n - 1) * f(2 * n) * n.", 105),
        ('start := "New York". end := home. e("New York", home). goal :- e(start, end).', True),
        ("rain. wet :- rain. cause(rain, wet). goal :- cause(\"rain\", \"wet\").", True),
        (ROADS + "road(0, goal) := 2. goal min= far(goal).", 2),
        ("e(2.0). goal :- e(X + 1), one(X). one(1).", True),
        # Sums are exact, and only the result needs to fit in a float.
        ("goal += 0.1. goal += 0.2. goal += -0.3.", 0),
        ("goal min= 1e300 + 1e-300 + -1e300.", 1e-300),
        ("goal min= 1e308 + 1e308 + -1.5e308.", 5e307),
        ("goal max= 1e-200 * 1e-200 * 1e300.", 1e-100),
        ("goal max= 1e-200 * 1e-200. goal max= 0.5.", 0.5),
        ("goal max= 1. goal max= 0.1 * b * goal. b max= 10. b max= 0.1 * goal.", 1),
        # What is only left of rounding is 0.
        ("x += 1. x += 0.7 * x. goal += 0.3 * x. goal += -1.", 0),
        ("x += 1. x += 0.7 * x. goal += 3 * x. goal += -9.9999. goal += -0.0001.", 0),
        ("x += 1. x += 0.7 * x. x += 0.1 * goal. goal += 0.3 * x. goal += -1.", 0),
        ("goal := a * b * c * a - c * a * a * b. a := 0.12345678901234567.\n"
         "b := 0.76543210987654321. c := 0.31415926535897932.", 0),
        ("a := 1. goal := a / 3 + a / 3 + a / 3 - a.", 0),
        ("a := 1. goal := a / 3 + 1e-30 - a / 3.", 1e-30),
        ("goal min= 0. goal min= x - 1 / 3. x min= y - 1 / 3. y min= goal + 2 / 3.", 0),
        ("a := 1 / 3. goal :- a * 3 == 1, a * 3 >= 1, p(a * 3). p(1).", True),
        # Comparisons.
        ("p(a, b). p(a, c). goal += p(Z, X), p(Z, Y), X != Y, 1.", 2),
        ("p(1). p(2). p(2.5). p(10). goal += p(X), X > 1, X =< 2.5, X.", 4.5),
        ("p(b). p(ab). p(c). goal += p(X), X < c, not X == b, 1.", 1),
        ("w(a) := 2. w(b) := 7. limit := 5. goal += w(X) > limit, w(X).", 7),
        ("p(3). goal :- p(X), Y is X * X, 9 = Y, Z + 1 = Y, Z == 8.", True),
        ("p(0). p(a). p(2). num(0). num(2). goal += p(X), num(X), X != 0, 4 / X > 1, 1.", 1),
        ("t(0.5). t(1.5). h := 0.5. goal :- t(X), t(X + 1), t(h + 1).", True),
        ("max = 3. n(0). n(I + 1) :- n(I), I < max. goal += n(I), I.", 6),
        # Division, and arithmetic on values.
        ("goal += 3. goal += goal / 4.", 4),
        ("w(a) := 1. w(b) := 4. total += w(X). n += w(X), 1. goal := total / n.", 2.5),
        ("p(-7). goal += p(X), (X // 2) * 10 + X mod 2.", -39),
        ("f(0) := 0. f(1) := 1. f(N) := f(N-1) + f(N-2) for N <= 90. goal := f(90).",
         2880067194370816120),
        ("f(0) = 1. f(N) = N * f(N - 1) whenever N < 6. goal = f(5).", 120),
        ("goal += a + b. a := 1.", 0),
        (ROADS + "road(0, 1) := 3. goal min= 2 * far(1) - road(0, 1) / 3.", 5),
        ("p(a) := -6. c(a) := 2. goal max= p(X) / c(X).", -3),
        ("w(a, 1). w(b, 2). n max= w(_, I), I. goal :- w(b, n).", True),
        ("d(0) min= 0. via(V) = d(V - 1) + 2 for V < 4. d(V) min= via(V). goal = d(3).", 6),
        # Negation.
        ("p(a). p(b). q(a). goal += p(X), not q(X), 1.", 1),
        ("p(a). p(b). e(a, c). goal :- p(b), \\+ e(b, _), !e(c, a), not(e(_, a)).", True),
        ("q := false. goal :- not q.", True),
        ("word(not). not(a). goal :- word(not), not(a).", True),
        # An operator for each stratum.
        (ROADS + "road(0, 1) := 2. road(1, 2) := 3. goal max= far(X).", 5),
        (ROADS + "road(0, 1) := -2. road(1, 2) := -3. goal max= far(X) for X > 0.", -2),
        (ROADS + "road(0, 1) := 2. road(1, 2) := 3. ok(X) :- far(X). goal += ok(X) * far(X).", 7),
        ("x(1) += 1. x(1) += x(1). x(2) += 3. goal min= x(2) + 1.", 4),
        # Spelling.
        ("/* a\n * b */ e('New York', 'it''s'). goal :- e(\"New York\", /**/ 'it\\'s').", True),
        ("e(a, b). e(b, c). 'goal' :- e(X, X'), 'e'(X', X''), X'' = 'c'.", True),
        ('e("New\u00a0York"). goal :- e("New York").', True),
        # Infinite sums.
        ("goal += 1. goal += 0.5 * goal.", 2),
        ("goal += 1. goal += 0.999999999 * goal.", 1e9),
        ("goal += 1. goal += -0.25 * goal.", 0.8),
        ("goal += 0.5. goal += 0.5 * goal * goal.", 1),
        ("x += 0.5. x += 0.5 * x * x. goal += 0.5 * x. goal += 0.5 * goal * goal.", 1),
        ("goal += 0.25. goal += 0.75 * goal * goal.", 1 / 3),
        ("goal += 0. goal += 2 * goal.", 0),
        ("goal += 1. x += 1. x += x.", 1),
    ],
)  # fmt: skip
def test_value(text, value):
    assert Program(text).solve().value() == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a min= b.\n\na += d.", r"line 3.*'\+=' is incompatible with 'min=' on line 1"),
        ("a min= c.\nb.\nc max= a.", "line 3.*incompatible"),
        ("a.\nb min= 2 * b.", r"line 2.*own recursion.*joined by '\+'"),
        ("a.\np(X, Y) :- q(X).", "line 2.*Y is unbound"),
        ("p(X) :- q(X + Y).", "X is unbound"),
        ("p(X) :- q(X * X).", "X is unbound"),
        ("cost(X) := 1.", "X is unbound"),
        ("b(1). b(2).\na := b(X).", "line 2: a is given more than one value"),
        ("f(1) := 2. n(1).\nf(X) := 0 for n(X).", r"line 2: f\(1\) is given more than one"),
        ("p(X) :- q(X), Y < X.", "Y is unbound"),
        ("p(X) :- not q(X).", "X is unbound"),
        ("p(X) :- q(X), not r(X, Y).", "Y is unbound"),
        ("p(0).\nq += p(X), 1 / X.", "line 2: This divides by zero"),
        ("p(1). p(none).\nq(X) :- p(X), X > 0.", "line 2: none and 0 have no order"),
        ("p(a).\nq(X) :- p(X) > 1.", "line 2: .*just true"),
        ("q += p(X), X > 1, 2 * X, p(X).", "Only the last part"),
        ("q += p(X) > 1.", "only conditions"),
        ("w(a) := 2. sold(a).\nq += w(X), sold(X).", "line 2: .*only a condition"),
        ("x(0) := 1.5. x(N) := x(N - 1) * x(N - 1) for N < 50.\np(x(49)).", "line 2: .*too large"),
        ("p :- a + b.", "joined by commas"),
        ("a := 1.\na := 2.", "line 2.*already has 1"),
        ("a :- b\nc :- d.", "line 2: Expected .*a full stop"),
        ("a :- b", "full stop.*the end"),
        ("p(a + 1).", "takes numbers"),
        ("p(a).\nq(X + 1) :- p(X).", "line 2.*takes numbers, and a is not"),
        ("a.\nb := 1e999.", "line 2.*too large"),
        ("goal min= 0. goal min= goal + -1.", "goal: .*negative cycle"),
        ("goal min= -1. goal min= goal + goal.", "negative cycle"),
        ("goal max= 0.5. goal max= 1.01 * goal.", "no best value"),
        ("goal max= a. goal max= goal * a. a := -0.5.", "negative"),
        ("goal += 1. goal += goal.", "goal: The sum diverges"),
        ("goal += 1. goal += -1 * goal.", "diverges"),
        ("goal += 1. goal += 0.1 * goal. goal += 0.9 * x. x += goal.", "diverges"),
        ("goal += 0.500000000001. goal += 0.5 * goal * goal.", "diverges"),
        ("goal += a * a. a := 1e-200.", "logarithms"),
        ("goal += 1e308. goal += 1e308.", "too large"),
        ("goal min= 1e308 + 1e308.", "goal: .*too large"),
        ("goal max= -1e308 + -1e308.", "too large"),
        ('goal min= (1e308, "a") + (1e308, "b").', "too large"),
        ("goal min= 1e20. goal min= goal + -1e-20.", "negative cycle"),
        ("n += 1. n += 2.\nf(n).", "line 2: n .*no fixed value"),
        ("s := a. s := b. goal :- p(s).", "one value of a name"),
        ('s := "a".\ngoal min= s + 1.', "line 2: .*not a weight"),
        ('goal := "a".', "not a weight"),
        ("a. goal :- a, typo(1.\n\n", "line 1: Expected a comma or a closing bracket"),
        ("goal := 1.e5.", "found '.e5"),
        ("w(a) := 1.e5.", "found '.e5"),
        ("goal += exp(1).", "not built in"),
        ("a(1). goal(1) :- a(1).", "no goal/0"),
    ],
)
def test_error(text, message):
    with pytest.raises(DeductionError, match=message):
        Program(text).solve().value()


@pytest.mark.parametrize(
    ("text", "feature"),
    [
        ("p([1, 2]).", "Lists"),
        ("p(f(X)) :- q(X).", "Nested terms"),
        ("p(X) :- q(Y), X = pair(Y, Y).", "Nested terms"),
        ("p :- q; r.", "Alternatives"),
        ("p *= q(X).", r"operator \*="),
        ("p set= q(X).", "operator set="),
        ("p += q ** 2.", "Powers"),
        ("p(1..5).", "Ranges"),
        (":- backchain f/1.", "Directives"),
        ("#show p/1.", "Directives"),
        ("p(X: int) += q(X).", "Types"),
        ("p min= q(X) with_key X.", "Backpointers"),
        ("p += 1 if q else 2.", "If-else"),
        ("p :- q, !.", "cut"),
        ("p = { a += 1. }.", "dynabases"),
        ("p :- F(1).", "variable as the name"),
        ("f(X) = X * X.", "on demand"),
        ("color(a) := red.", "text for a value"),
        ("p :- not p.", "Negation inside a recursion"),
        ("p :- not (q, r).", "Negation of anything but"),
        ("x += 1. x += 1 / x.", "inside its own recursion"),
        ("x min= 1. x min= x > 0, 0.", "inside its own recursion"),
        ("a. p :- a == true.", "Comparing with true"),
        ("p(1). ?- p(X), X > 0.", "query of several parts"),
    ],
)
def test_what_is_unsupported_is_named(text, feature):
    with pytest.raises(DeductionError, match=f"line 2: .*{feature}.* not supported"):
        Program("\n" + text).solve()


@pytest.mark.parametrize(
    ("limit", "text"),
    [
        ("MAX_COMPUTED_ITEMS", "n(I + 1) :- n(I)."),
        ("MAX_COMPUTED_ITEMS", "n(I) :- n(I - 1)."),
        ("MAX_ITEMS", "n(I + 1) :- n(I)."),
        ("MAX_EDGES", "n(I + J) += n(I) * n(J)."),
        ("MAX_JOIN_STEPS", "n(I + 1) :- n(I)."),
    ],
)
def test_endless_grounding_is_refused(monkeypatch, limit, text):
    monkeypatch.setattr(f"cpg.deduction.rules.grounding.grounder.{limit}", 100)
    with pytest.raises(LimitError, match=r"line 2: .*limit of 10\d "):
        Program("n(1).\n" + text).solve()


def test_an_argument_cannot_grow_for_ever():
    for rule in ("n(I * I + 1) :- n(I).", "n(J) :- n(I), J is I * I + 1, J > 0."):
        with pytest.raises(LimitError, match=r"line 2: .*256 bits"):
            Program("n(1).\n" + rule).solve()


def test_a_counter_with_a_bound_may_pass_the_limit_on_arithmetic(monkeypatch):
    monkeypatch.setattr("cpg.deduction.rules.grounding.grounder.MAX_COMPUTED_ITEMS", 100)
    assert Program("n(0). n(I + 1) :- n(I), I < 500.").solve().value("n(500)")


@pytest.mark.parametrize(
    "text",
    [
        "p :- " + ", ".join(["q"] * 101) + ".",
        "p(" + ", ".join(["X"] * 101) + ") :- q(X).",
        "p(" + " * ".join(["(X + Y)"] * 150) + ") :- q(X, Y).",
        "p(" + "(" * 5000 + "1" + ")" * 5000 + ").",
        "p += " + " * ".join(["(a + b)"] * 7) + ".",
        "p :- " + ", ".join(f"q(X{i})" for i in range(19)) + ".",
    ],
    ids=["factors", "arguments", "expression", "brackets", "products", "loops"],
)
def test_an_oversized_rule_is_refused(text):
    with pytest.raises(CPGError, match=r"line 1: .*[Mm]ore than"):
        Program(text).solve()


def test_a_value_below_the_range_of_floats_is_an_error_only_if_used():
    solution = Program("x += 1. x += 1e-200 * z. y += 1e-200 * x. z += 1e-200 * y.").solve()
    assert solution.value("x") == 1
    with pytest.raises(DeductionError, match="logarithms"):
        solution.value("z")


@pytest.mark.parametrize(("root", "scale"), [("1e-200", "1e300"), ("1e200", "1e-300")])
def test_a_factor_outside_the_range_of_floats_is_ranked_by_its_size(root, scale):
    text = f"""
        a := {root}. b(1) := a * a. b(2) := 2 * a * a. b(3) := a * a / 2.
        goal max= b(X) * {scale}. goal max= 0.5 * goal.
    """
    expected = 2 * float(root) * float(scale) * float(root)
    assert Program(text).solve().value() == pytest.approx(expected, rel=1e-12, abs=0)


def test_grounding_matches_trying_every_assignment():
    """Counts are compared, so an edge that is found twice shows too. Layers keep them finite."""
    for seed in range(150):
        rng = random.Random(seed)
        domain = range(4)
        counts = {("p0", a, b): 1 for a in domain for b in domain if rng.random() < 0.5}
        text = "".join(f"p0({a}, {b}). " for _, a, b in counts)
        for layer in (1, 1, 2, 2):
            spellings = ["X", "Y", "Z", "X + 1", "Y - 1", "2", "3 - Z", "X + Y"]
            body = [(f"p{rng.randrange(layer)}", *rng.choices(spellings, k=2)) for _ in range(2)]
            body += [(f"p{rng.randrange(layer)}", "X", "Y"), ("p0", "Z", rng.choice("XYZ"))]
            rng.shuffle(body)
            head = (f"p{layer}", *rng.sample("XYZ", 2))
            terms = [f"{name}({a}, {b})" for name, a, b in (head, *body)]
            text += f"{terms[0]} += {' * '.join(terms[1:])}.\n"
            for values in itertools.product(domain, repeat=3):
                x, y, z = values
                value = dict(zip(spellings, [x, y, z, x + 1, y - 1, 2, 3 - z, x + y]))
                made, *needed = [(name, value[a], value[b]) for name, a, b in (head, *body)]
                if count := math.prod(counts.get(item, 0) for item in needed):
                    counts[made] = counts.get(made, 0) + count
        expected = {Item(k[0], k[1:]): count for k, count in counts.items() if k[0] != "p0"}
        assert Program(text).solve().query() == expected


@pytest.mark.parametrize("arrow_from", [0, 1000])
def test_plain_facts_read_as_other_statements_do(monkeypatch, arrow_from):
    monkeypatch.setattr("cpg.deduction.rules.facts.plain._WORTH_ARROW", arrow_from)
    facts = ['p(a, "B c", -1.5, 007, n, "n")', "q(2.0) := 1", "r( 1 ,x ) += -2e3", "r(1,x)+=0.25"]
    for end in (".\n", " .\n"):  # The space keeps a fact from being read as part of a run.
        solution = Program(end.join([*facts, "n := 4", ""])).solve()
        assert solution.query("p(_, _, _, _, _, _)") == {
            Item("p", ("a", "B c", -1.5, 7, 4, "n")): 1
        }
        assert (solution.value("q(2)"), solution.value("r(1, x)")) == (1, -1999.75)


@pytest.mark.parametrize("end", [". ", " . "])
def test_plain_facts_without_arguments(end):
    facts = ["a", "n := 2", "p(n, a)", "w += 1.5", "w+=2e1", "m min= -3", "m min= 4", "q(w1)", ""]
    solution = Program(end.join(facts) + "goal += w * m for a, p(2, a).").solve()
    assert (solution.value(), solution.value("q(w1)")) == (-64.5, True)
    with pytest.raises(DeductionError, match="line 3: n is given the weight 3, but already has 2"):
        Program(f"{end}\n".join(["n := 2", "m := 3", "n := 3", ""])).solve()


def test_weights_from_a_file_are_exact(tmp_path):
    (tmp_path / "f.tsv").write_text("a\t0.1\nb\t0.2\nb\t0.20\nc\t-3e-1\nd\t1e-30\n")
    program = Program("goal += w(X). big(X) :- w(X) > 0.1. best max= w(X) + w(X).")
    solution = program.add_tsv(tmp_path / "f.tsv", "w").solve()
    assert (solution.value(), solution.value("best")) == (1e-30, 0.4)
    assert list(solution.query("big(X)")) == [Item("big", ("b",))]


def test_facts_from_python_and_queries_with_variables():
    program = Program(ROADS + "road(0, 1) := 9.").add("road", {(0, 1): 2, (1, "end"): 0.5})
    solution = program.solve()
    assert list(solution.query("far(X)").items()) == [
        (Item("far", (0,)), 0),
        (Item("far", (1,)), 2),
        (Item("far", ("end",)), 2.5),
    ]
    assert solution.query("road(X, X + 1).") == {Item("road", (0, 1)): 2}
    assert solution.proof("far(5)") is None


@pytest.mark.parametrize("facts", [[(1,)], {(0, 1): math.nan}, {(0, 1): "3"}, [(0, None)]])
def test_bad_facts_from_python(facts):
    with pytest.raises(DeductionError):
        Program(ROADS).add("road", facts)


def test_each_stratum_keeps_its_own_values_and_proofs():
    text = ROADS + "road(0, 1) := 2. goal max= far(X). near(X) :- far(X) < 1. ?- near(X). ?- goal."
    solution = Program(text).solve()
    assert solution.query() == {Item("near", (0,)): True, Item("goal"): 2}
    assert str(solution.proof()).splitlines() == ["goal = 2", "  far(1) = 2"]
    assert len(solution.proof("far(1)").premises) == 2
    # A comparison reads the values that the operators give, in whatever semiring is asked for.
    assert Program(text).solve("counting").query() == {Item("near", (0,)): 1, Item("goal"): 2}


def test_a_users_semiring_on_a_cyclic_program():
    widest = Semiring(0, math.inf, max, min)
    program = Program("at(a). at(Y) :- at(X), pipe(X, Y).")
    program.add("pipe", {("a", "b"): 5, ("b", "a"): 9, ("b", "c"): 4, ("a", "c"): 3})
    assert program.solve(widest).value("at(c)") == 4
    with pytest.raises(DeductionError, match="diverges"):
        Program("x += 1. x += x.").solve(Semiring(0, 1, int.__add__, int.__mul__)).value("x")


def test_log_sum_reaches_below_the_range_of_floats():
    program = Program(f"x += -5000. x += {math.log(0.5)} + x.")
    assert program.solve("log-sum").value("x") == pytest.approx(-5000 + math.log(2), abs=1e-9)


def test_an_overflow_of_logarithms_is_not_taken_for_zero():
    with pytest.raises(DeductionError, match="too large"):
        Program("goal max= -1e308 + -1e308.").solve("log-sum").value()


def test_a_query_and_added_facts_see_named_constants():
    program = Program(ROADS + "end := 1.").add("road", {(0, 1): 4, (0, 2): 5})
    assert program.solve().query("far(end)") == {Item("far", (1,)): 4}
    assert program.add("end", {(): 2}).solve().value("far(end)") == 5


def test_a_sum_diverges_at_a_ratio_of_1_that_comes_from_another_sum():
    for share in range(1, 100):
        text = f"x += 1. x += {share}e-2 * x. goal += 1. goal += {100 - share}e-2 * x * goal."
        with pytest.raises(DeductionError, match="goal: The sum diverges"):
            Program(text).solve().value()


def test_composed_and_decomposed_accents_are_one_constant():
    solution = Program("p(X) :- q(X), r(X). q(cafe\u0301).").add("r", ["cafe\u0301"]).solve()
    assert solution.value("p(caf\u00e9)") and solution.value(Item("p", ("cafe\u0301",)))


def test_endless_ties_are_refused():
    with pytest.raises(DeductionError, match="infinitely many"):
        Program("x min= 1. x min= x + 0.").solve("forest").value("x")


def test_probabilities_are_not_taken_for_costs():
    with pytest.raises(DeductionError, match="--top"):
        Program.shipped("cky-viterbi", example=True).solve("2-best")


def test_a_deep_proof_prints_in_linear_space():
    program = Program(ROADS).add("road", {(i, i + 1): 1 for i in range(3000)})
    lines = str(program.solve().proof("far(3000)")).splitlines()
    assert len(lines) == 6001 and max(map(len, lines)) < 150


TERMS = ["p", "q(X)", "q(1)", "q(X + 1)", "r(X, Y)", 'r(a, "b")', "r(Y, 2)", "0.5", "-1", "true"]
TERMS += ["not q(X)", "X < Y", "Y = X / 2", "p > 1", "q(p)", "X", "'a'", "?-", "for", "p - 1"]
SIGNS = [":-", ":=", "min=", "max=", "+=", ",", "+", "*", ".", ".", "(", ")", '"', "%", "\n", "_"]
STATEMENTS = st.builds(
    lambda head, sign, body: f"{head} {sign[0]} {sign[1].join(body)}.",
    st.sampled_from(TERMS[:7]),
    st.shared(
        st.sampled_from([(":-", ","), ("min=", "+"), ("max=", "*"), ("+=", "*"), ("=", "+")])
    ),
    st.lists(st.sampled_from([*TERMS, '(1, "w")']), min_size=1, max_size=2),
)
TEXTS = st.lists(st.sampled_from(TERMS + SIGNS) | st.text(max_size=3)) | st.lists(STATEMENTS)


@settings(max_examples=3 * settings().max_examples)
@given(TEXTS, st.sampled_from([None, "counting", "inside", "log-sum", "forest", "2-best"]))
def test_any_text_gives_an_answer_or_a_clear_error(parts, semiring):
    with pytest.MonkeyPatch.context() as patch, suppress(CPGError):
        patch.setattr("cpg.deduction.rules.grounding.grounder.MAX_EDGES", 50)
        solution = Program(" ".join(parts)).solve(semiring)
        solution.proofs_of(solution.query(), 2)
        solution.dot()
