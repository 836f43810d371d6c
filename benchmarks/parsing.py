"""The parser beside Lark, NLTK and genlm-grammar.

Our time includes building the parser and splitting the text. No peer's includes building it. Lark's
LALR parser is given the same text. Any other peer is given each word's kind as one token, which
also keeps its grammar small.
"""

import math
import time
from importlib.util import find_spec
from random import Random

import lark
from synthetic import SEED, synthetic
from timing import temporary_folder

from cpg import Parser, parse_grammar
from cpg.grammar.analysis.generate import Generator
from cpg_data.tasks.task import load_task

ATTACHMENT = """
s: np vp | s "and" s
np: DET nominal | NAME | np pp | np "and" np
nominal: NOUN | ADJECTIVE nominal | nominal "that" vp
vp: VERB | VERB np | vp pp | ADVERB vp
pp: PREPOSITION np
DET: "the" | "a"
NAME: "Ann" | "Bob"
NOUN: "dog" | "hill" | "saw"
VERB: "met" | "saw"
ADJECTIVE: "old" | "red"
ADVERB: "often" | "never"
PREPOSITION: "on" | "with"
"""


ARITHMETIC = """
start: term | start "+" term
term: atom | term "*" atom
atom: INT | CNAME | "(" start ")" | CNAME "[" start "]"
%import common (INT, CNAME, WS)
%ignore WS
"""

FILTERS = """
start: test | start "and" test
test: CNAME "=" value | CNAME "in" "[" value ("," value)* "]" | "(" start ")"
value: NUMBER | ESCAPED_STRING
%import common (CNAME, NUMBER, ESCAPED_STRING, WS)
%ignore WS
"""


def measure():
    return [*_against_lalr(), *_cogs(), *_weighted()]


def _against_lalr():
    language = synthetic(SEED)
    distinct = _one_of_each_shape(language.lark, 5000)
    yield _lalr(
        "5,000 sentences of a generated language, no two of one shape", language.lark, distinct
    )
    sums = _one_of_each_shape(ARITHMETIC, 5000)
    unspaced = [each.replace(" ", "") for each in sums]
    yield _lalr("5,000 formulas without spaces, no two of one shape", ARITHMETIC, unspaced)
    filters = _one_of_each_shape(FILTERS, 5000)
    yield _lalr("5,000 filters with quoted strings, no two of one shape", FILTERS, filters)


def _one_of_each_shape(text, size):
    """Sentences on which the parser's cache of shapes is of no use."""
    grammar, rng, shapes = parse_grammar(text), Random(0), {}
    generator, lexer = Generator(grammar), Parser(grammar).lexer
    while len(shapes) < size:
        sentence = " ".join(generator.sample(rng, slack=60)[1])
        shapes[lexer.split(sentence)[1]] = sentence
    return list(shapes.values())


def _lalr(name, text, sentences):
    grammar, peer = parse_grammar(text), lark.Lark(text, parser="lalr")
    start = time.process_time()
    parser = Parser(grammar)
    for sentence in sentences:
        parser.parse(sentence)
    middle = time.process_time()
    for sentence in sentences:
        peer.parse(sentence)
    ours, theirs = middle - start, time.process_time() - middle
    row = {"name": f"Parse {name}", "seconds": ours, "target": "1x", "met": theirs >= ours}
    return row | {"peer": "Lark's LALR", "peer_seconds": theirs}


def _cogs():
    task = load_task("cogs")
    with temporary_folder() as raw:
        rows = [row for source in task.splits.values() for row in source.rows(raw)]
    sentences = [row.input for row in rows if row.category not in task.settings.set_aside]
    peers = [
        ("Lark's Earley", "lark", _lark, 500, 100),
        ("NLTK's left-corner", "nltk", _corner, 1000, 10),
    ]
    return _race(
        f"Parse all of COGS, {len(sentences):,} sentences", task.grammar, {}, sentences, peers
    )


def _weighted():
    grammar, rng = parse_grammar(ATTACHMENT), Random(0)
    weights = {}
    for rules in grammar.rules_of.values():
        shares = [rng.uniform(1, 5) for _ in rules]
        weights |= {(rule,): math.log(share / sum(shares)) for rule, share in zip(rules, shares)}
    generator, parser, shapes = Generator(grammar), Parser(grammar), {}
    while len(shapes) < 500:
        sentence = " ".join(generator.sample(rng, slack=25)[1])
        kinds = parser.lexer.split(sentence)[1]
        if 12 <= len(kinds) <= 25 and parser.parse(sentence).parses > 1:
            shapes[kinds] = sentence
    peers = [
        ("genlm-grammar's Earley", "genlm", _genlm, 500, 2),
        ("NLTK's Viterbi", "nltk", _viterbi, 100, 2),
    ]
    name = "Best parse of 500 ambiguous sentences of 12 to 25 words, no two of one shape"
    return _race(name, grammar, weights, list(shapes.values()), peers)


def _race(name, grammar, weights, sentences, peers):
    """A peer is timed on a random sample, and must find the same best score for each sentence."""
    start = time.process_time()
    parser = Parser(grammar, weights)
    derivations = [parser.parse(sentence).derivation for sentence in sentences]
    seconds = time.process_time() - start
    for peer, package, build, size, ratio in peers:
        row = {"name": name, "seconds": seconds, "target": f"{ratio}x"}
        if not find_spec(package):
            continue
        sample = Random(0).sample(range(len(sentences)), size)
        kinds = [parser.lexer.split(sentences[at])[1] for at in sample]
        tokens = [[f"K{kind}" for kind in each] for each in kinds]
        score = build(_productions(grammar, weights, sorted(set().union(*kinds))))
        start = time.process_time()
        scores = list(map(score, tokens))
        theirs = (time.process_time() - start) * len(sentences) / size
        for at, found in zip(sample, scores):
            ours = math.exp(sum(weights.get((step,), 0) for step in derivations[at]))
            assert math.isclose(ours, found), f"{peer}: {sentences[at]}"
        scaled = f", scaled from a random {size:,}" if size < len(sentences) else ""
        yield row | {
            "peer": peer + scaled,
            "peer_seconds": theirs,
            "met": theirs >= ratio * seconds,
        }


def _productions(grammar, weights, kinds):
    """Each rule as its head, body and probability. The start type is `start`; tokens are `K1`."""
    types = [*grammar.rules_of, *grammar.terminal_index]
    name = {each: f"t{k}" for k, each in enumerate(types)} | {grammar.start: "start"}
    words = []
    for terminal, index in grammar.terminal_index.items():
        tokens = [f"K{kind}" for kind in kinds if kind >> index & 1] or [f"KNONE{index}"]
        if len(tokens) == 1:
            name[terminal] = tokens[0]
        else:
            words += [(name[terminal], [token], 1) for token in tokens]
    return words + [
        (name[rule.head], [name[s] for s in rule.body], math.exp(weights.get((index,), 0)))
        for index, rule in enumerate(grammar.rules)
    ]


def _tokens(productions):
    return sorted({symbol for _, body, _ in productions for symbol in body if symbol[0] == "K"})


def _lark(productions):
    class Given(lark.lexer.Lexer):
        def __init__(self, _):
            pass

        def lex(self, text):
            return (lark.Token(token, token) for token in text.split())

    bodies = {}
    for head, body, _ in productions:
        bodies.setdefault(head, []).append(" ".join(body))
    text = "".join(f"{head}: {' | '.join(each)}\n" for head, each in bodies.items())
    parser = lark.Lark(f"{text}%declare {' '.join(_tokens(productions))}", lexer=Given)
    return lambda tokens: bool(parser.parse(" ".join(tokens)))


def _nltk_grammar(productions):
    """Not a PCFG, whose check that probabilities sum to 1 does not suit word classes."""
    import nltk

    def symbol(name):
        return name if name[0] == "K" else nltk.Nonterminal(name)

    rules = [
        nltk.ProbabilisticProduction(symbol(head), list(map(symbol, body)), prob=p)
        for head, body, p in productions
    ]
    return nltk.CFG(symbol("start"), rules)


def _corner(productions):
    import nltk

    parser = nltk.LeftCornerChartParser(_nltk_grammar(productions))
    return lambda tokens: bool(next(parser.parse(tokens)))


def _viterbi(productions):
    import nltk

    parser = nltk.ViterbiParser(_nltk_grammar(productions))
    return lambda tokens: next(parser.parse(tokens)).prob()


def _genlm(productions):
    """It gives the best score, and no tree."""
    from genlm.grammar import CFG, Earley, MaxTimes

    grammar = CFG(MaxTimes, "start", set(_tokens(productions)))
    for head, body, p in productions:
        grammar.add(MaxTimes(p), head, *body)
    parser = Earley(grammar)
    return lambda tokens: parser(tuple(tokens)).score
