"""The parser beside brute force, Lark's Earley parser and CKY, on generated grammars."""

import itertools
import math
import pickle
from random import Random

import lark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpg import Grammar, ParseError, Parser, parse_grammar
from cpg.deduction import Program
from cpg.grammar.analysis.checks import check_grammar
from cpg.grammar.analysis.generate import Generator, every_sentence
from cpg.grammar.grammar import Rule, Terminal
from cpg.grammar.parsing.dots import Dots
from cpg.grammar.parsing.evaluator import Functions
from cpg.grammar.parsing.shortcut import Shortcut

TYPES = ["s", "t", "u"]
CLASSES = {"A": "ac", "B": "bc"}  # The word c is in both.
SENTENCES = [words for n in range(4) for words in itertools.product("abc", repeat=n)]
SENTENCES += itertools.product("ab", repeat=4)


def grammar_of(rules):
    rules = [Rule(h, tuple(b), tuple(range(len(b))), f"{h}{b}", priority=p) for h, b, p in rules]
    terminals = [Terminal(name, dict.fromkeys(words)) for name, words in CLASSES.items()]
    return Grammar("s", tuple(rules), tuple(terminals))


@st.composite
def grammars(draw):
    """Any of them may be ambiguous, left-recursive or cyclic, or have empty or useless rules."""
    rng = Random(draw(st.integers(0, 2**32)))
    types = TYPES[: rng.randint(1, 3)]
    symbols = [*types, *CLASSES]
    return grammar_of(
        (head, body, rng.choice([0, 0, 1, -2]))
        for head in types
        for body in dict.fromkeys(
            tuple(rng.choices(symbols, k=rng.choice([0, 1, 1, 1, 2, 2, 2, 3])))
            for _ in range(rng.randint(1, 4))
        )
    )


class Brute:
    """Every tree of every phrase, by trying each rule on each way to cut the phrase."""

    def __init__(self, grammar):
        self.grammar = grammar
        self.derives = {(name, (word,)) for name, words in CLASSES.items() for word in words}
        for words in SENTENCES:
            while new := {(t, words) for t in TYPES if any(self.ways(t, words))} - self.derives:
                self.derives |= new

    def ways(self, type, words):
        for index in self.grammar.rules_of.get(type, ()):
            for parts in self.cuts(self.grammar.rules[index].body, words):
                yield index, parts

    def cuts(self, body, words):
        if not body and not words:
            yield ()
        for at in range(len(words) + 1) if body else ():
            if (first := (body[0], words[:at])) in self.derives:
                yield from ((first, *rest) for rest in self.cuts(body[1:], words[at:]))

    def trees(self, symbol, words, above=()):
        """Raises OverflowError if a phrase stands inside itself: there is then no end to them."""
        if symbol in CLASSES:
            return [(~self.grammar.terminal_index[symbol],)]
        if (symbol, words) in above:
            raise OverflowError
        above = (*above, (symbol, words))
        return [
            (*itertools.chain(*children), index)
            for index, parts in self.ways(symbol, words)
            for children in itertools.product(*(self.trees(*part, above) for part in parts))
        ]

    def count(self, words):
        try:
            return len(self.trees("s", words))
        except OverflowError:
            return math.inf


def count(parser, words):
    parse = parser.try_parse(" ".join(words))
    return parse.parses if parse else 0


def is_tree(grammar, derivation, words):
    stack, rest = [], list(words)
    for step in derivation:
        if step < 0:
            assert rest.pop(0) in grammar.terminals[~step].words
            stack.append(grammar.terminals[~step].name)
        else:
            rule = grammar.rules[step]
            assert tuple(stack[len(stack) - len(rule.body) :]) == rule.body
            stack[len(stack) - len(rule.body) :] = [rule.head]
    return stack == [grammar.start] and not rest


def score(grammar, weights, derivation):
    total, stack = 0, []
    for step in derivation:
        if step >= 0:
            base = len(stack) - len(grammar.rules[step].body)
            total += 3 * grammar.rules[step].priority + weights.get((step,), 0)
            total += sum(weights.get((step, *child), 0) for child in enumerate(stack[base:]))
            del stack[base:]
        stack.append(step)
    return total


@pytest.fixture(scope="module", params=[0, 16], ids=["jumping chains", "walking chains"])
def chains(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cpg.grammar.parsing.chart._LONG", request.param)
        yield


@given(grammars(), st.integers(0, 2))
def test_count_and_best_parses_equal_brute_force(chains, grammar, weighted):
    rng, rules = Random(0), range(len(grammar.rules))
    features = [[], [(r,) for r in rules], list(itertools.product(rules, range(3), rules))]
    weights = {feature: rng.randint(-3, 3) for feature in features[weighted]}
    parser, brute = Parser(grammar, weights), Brute(grammar)
    for words in SENTENCES:
        expected = brute.count(words)
        assert count(parser, words) == expected
        if expected:
            found = parser.parses(" ".join(words), 4)
            assert len(set(found)) == min(4, expected)
            assert all(is_tree(grammar, each, words) for each in found)
        if 0 < expected < math.inf:
            scores = sorted(score(grammar, weights, each) for each in brute.trees("s", words))
            assert [score(grammar, weights, each) for each in found] == scores[::-1][:4]


@given(grammars())
def test_the_shortcut_answers_only_what_the_chart_would(grammar):
    shortcut, parser = Shortcut(Dots(grammar)), Parser(grammar)
    parser._shortcut.only_parse = lambda kinds: None
    for sentence in map(" ".join, SENTENCES):
        if derivation := shortcut.only_parse(parser.lexer.split(sentence)[1]):
            assert parser.parse(sentence)[1:] == (derivation, 1)


@given(grammars(), st.booleans())
def test_evaluating_while_parsing_gives_the_value_of_the_only_parse(grammar, units_pass):
    def function(rule):
        if len(rule.body) != 1 or not units_pass:
            return lambda stack, base: f"{rule.module}{stack[base : base + len(rule.body)]}"
        return None

    def value(node):
        if not node.rule:
            return node.lemma.upper()
        values = list(map(value, node.children))
        return function(node.rule)(values, 0) if function(node.rule) else values[0]

    parser = Parser(grammar)
    evaluate = parser.evaluator(Functions([str.upper, str.upper], [*map(function, grammar.rules)]))
    for sentence in map(" ".join, SENTENCES):
        if not (parse := parser.try_parse(sentence)):
            with pytest.raises(ParseError):
                evaluate(sentence)
        elif (found := evaluate(sentence)) != parse:
            root = grammar.nodes(parse.derivation, parse.words)[-1]
            assert (found, parse.parses) == (value(root), 1)


@given(grammars())
def test_the_language_equals_that_of_larks_earley_parser(grammar):
    text = "".join(
        f"{head}: {' | '.join(' '.join(grammar.rules[r].body) for r in rules)}\n"
        for head, rules in grammar.rules_of.items()
    )
    text += 'A: "a" | "c"\nB: "b" | "c"\n'
    ours, theirs = Parser(parse_grammar(text)), lark.Lark(text, start="s", ambiguity="forest")

    def accepted(sentence):
        try:
            return theirs.parse(sentence) is not None
        except lark.UnexpectedInput:
            return False

    for sentence in map("".join, SENTENCES[::2]):
        assert ours.recognise(sentence) == accepted(sentence)


@pytest.mark.parametrize("seed", range(15))
def test_the_count_equals_that_of_cky_as_a_rule_program(seed):
    rng = Random(seed)
    binary = rng.sample(list(itertools.product(TYPES, repeat=3)), 9)
    unary = [(name, rng.choice("AB")) for name in TYPES]
    parser = Parser(grammar_of((head, body, 0) for head, *body in binary + unary))
    words = rng.choices("abc", k=rng.randint(1, 9))
    program = Program.shipped("cky").add("word", [(w, i) for i, w in enumerate(words, 1)])
    program.add("length", [len(words)])
    program.add("unary", [(head.upper(), w) for head, name in unary for w in CLASSES[name]])
    program.add("binary", [tuple(map(str.upper, rule)) for rule in binary])
    assert count(parser, words) == program.solve("counting").value()


@given(grammars())
def test_the_shortest_sentence_through_a_rule_equals_brute_force(grammar):
    generator, brute = Generator(grammar), Brute(grammar)
    least = {}
    for words in reversed(SENTENCES):
        phrases = [("s", words)]
        for phrase in phrases:
            for rule, parts in brute.ways(*phrase):
                least[rule] = len(words)
                phrases += [part for part in dict.fromkeys(parts) if part not in phrases]
    for rule in range(len(grammar.rules)):
        if not generator.usable(rule):
            assert rule not in least
            continue
        assert min(len(generator.shortest(rule)[1]), 4) == least.get(rule, 4)
        for derivation, words in generator.shortest(rule), generator.sample(Random(1), rule, 6):
            assert rule in derivation and is_tree(grammar, derivation, words)


@pytest.mark.parametrize("seed", range(25))
def test_the_ambiguous_sentence_found_is_a_shortest_one(seed, monkeypatch):
    monkeypatch.setattr("cpg.grammar.analysis.ambiguity._LONGEST", 4)
    rng = Random(seed)
    bodies = [rng.choices([*TYPES, *CLASSES] + ["A"] * 3, k=rng.randint(1, 3)) for _ in range(6)]
    grammar = grammar_of((head, body, 0) for head, body in zip(TYPES * 2, bodies))
    found, brute = check_grammar(Parser(grammar)).ambiguity, Brute(grammar)
    shortest = min((len(words) for words in SENTENCES if brute.count(words) > 1), default=4)
    assert min(len((found.sentence or "a a a a").split()), 4) == shortest


@pytest.mark.parametrize(
    ("text", "chosen"),
    [
        ('s: a | b\na.2: "x"\nb: "x"', "(s (a x))"),
        ('s: a | b\na: "x"\nb.2: "x"', "(s (b x))"),
        ('s: a | b\na.-1: "x"\nb: "x"', "(s (b x))"),
        ("s: a | b\na: A\nb: B\nA.2: /[xy]/\nB: /[xz]/", "(s (a x))"),
        ("s: a | b\na: A\nb: B\nA: /[xy]/\nB.2: /[xz]/", "(s (b x))"),
        ('s.1: s | "x"', "(s x)"),  # There is no best parse, as each turn of the cycle gains.
    ],
)
def test_priorities_choose_the_parse(text, chosen):
    parser = Parser(parse_grammar(text))
    assert parser.grammar.brackets(parser.parse("x").derivation, ["x"]) == chosen


def test_a_failure_says_where_it_stopped_and_what_could_come_next():
    parser = Parser(parse_grammar('s: "put" N ("on" N)?\nN: "a" | "b"'))
    with pytest.raises(ParseError, match=r"""word 3, 'b', after 'put a'.*: "on", the end"""):
        parser.parse("put a b")
    with pytest.raises(ParseError, match=r"at the end, after 'put a on'. Could come next: N"):
        parser.parse("put a on")


def test_a_failure_reaches_a_worker_with_its_fields():
    parser = Parser(parse_grammar('s: "put" N ("on" N)?\nN: "a" | "b"'))
    errors = []
    for sentence in "put  a b", "put dax":
        with pytest.raises(ParseError) as raised:
            parser.parse(sentence)
        errors.append(pickle.loads(pickle.dumps(raised.value)))
    assert (errors[0].position, errors[0].expected) == (7, ('"on"', "the end"))
    assert [(each.position, each.unknown_word) for each in errors] == [(7, None), (4, "dax")]


@given(grammars())
def test_tied_parses_are_all_the_best_or_use_every_phrase_of_them(grammar):
    def phrases(derivations, words):
        nodes = [node for each in derivations for node in grammar.nodes(each, words)]
        return {
            (n.module, n.start, n.end, *(child.end for child in n.children[:-1][-1:]))
            for n in nodes
        }

    parser, brute = Parser(grammar), Brute(grammar)
    for words in SENTENCES[::3]:
        if not 0 < brute.count(words) < math.inf:
            continue
        scores = {each: score(grammar, {}, each) for each in brute.trees("s", words)}
        most = max(scores.values())
        best = {each for each in scores if scores[each] == most}
        for few in 0, 10_000:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("cpg.grammar.parsing.ties.FEW_TIES", few)
                tied = [each.derivation for each in Parser(grammar).tied_parses(" ".join(words))]
            assert tied[0] == parser.parse(" ".join(words)).derivation
            assert set(tied) == best if len(best) <= few else set(tied) <= best
            assert phrases(tied, words) == phrases(best, words)


def test_a_parser_reaches_a_worker_with_its_weights():
    parser = Parser(parse_grammar('s: a | b\na: "x"\nb: "x"'), {(3,): 1.0})
    assert pickle.loads(pickle.dumps(parser)).parse("x").derivation == (-1, 3, 1)


def test_a_finite_language_is_listed():
    listed = every_sentence(parse_grammar('s: N | N "and" N\nN: "a" | "b"'))
    assert ["".join(words) for _, words in listed] == ["a", "b", "aanda", "aandb", "banda", "bandb"]
