"""What a model does not know, found by trying it on sentences made for each of its modules."""

from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from cpg.errors import CPGError, UnsettledError
from cpg.grammar.analysis.generate import Generator, Sentence
from cpg.grammar.grammar import Node
from cpg.model.model import Model

_SLACKS = (0, 0, 0, 0, 1, 1, 2, 2, 2, 4, 4, 4, 8, 8, 8, 16)


class Question(NamedTuple):
    module: str
    reason: str
    sentence: str


def probes(model: Model, modules: Iterable[str] | None = None) -> Iterator[Sentence]:
    """Seeded random parses, short ones first, through the modules (by default, through all).

    They use no other untaught module unless they must.
    """
    grammar, rng = model.grammar, Random(0)
    taught = model.programs.keys() - model.undecided

    def untaught(module: str) -> bool:
        rules = grammar.modules.get(module)
        return bool(module) and module not in taught and not (rules and rules[0].unit)

    seen = [word for example in model.examples for word in example.input.split()]
    generator = Generator(grammar, seen, untaught)
    wanted = None if modules is None else set(modules)
    places: list[tuple[int, tuple[int, str]]] = []
    for index, rule in enumerate(grammar.rules):
        if not generator.usable(index):
            continue
        if wanted is None or rule.module in wanted or not wanted.isdisjoint(rule.children):
            places.append((index, (-1, "")))
        for at in rule.arguments:
            if rule.body[at] in grammar.terminal_index:
                terminal = grammar.terminals[grammar.terminal_index[rule.body[at]]]
                for word in terminal.words:
                    module = terminal.module(word)
                    if module and (untaught(module) if wanted is None else module in wanted):
                        places.append((index, (at, word)))
    for slack in _SLACKS:
        for index, fixed in places:
            yield generator.sample(rng, index, slack, fixed)


def questions(model: Model) -> list[Question]:
    found: dict[str, tuple[tuple[int, ...], Question]] = {}
    for _, words in [*probes(model), *probes(model, model.rivalled)]:
        sentence = " ".join(words)
        try:
            parse = model.parser.parse(sentence)
            model.translate(sentence)
        except UnsettledError as error:
            nodes = model.grammar.nodes(parse.derivation, parse.words)
            used = model.modules_of(parse.derivation, parse.words)
            untaught = [module for module in used if module not in model.programs]
            rank = (has_equal_arguments(nodes, parse.words), len(untaught), len(words))
            # A translation stops at the first thing that it lacks, which may hide the others.
            for module in dict.fromkeys([error.module, *untaught]):
                if module not in found or rank < found[module][0]:
                    own = module == error.module
                    reason = str(error if own else model.unsettled(module))
                    found[module] = rank, Question(module, reason, sentence)
        except CPGError:
            continue  # Such as a stand-in for a pattern that no sample word matches.
    return [question for _, question in sorted(found.values())]


def has_equal_arguments(nodes: list[Node], words: list[str]) -> bool:
    """Such a sentence (`look after look`) cannot show which argument goes where."""
    for node in nodes:
        if len({child.end - child.start for child in node.children}) < len(node.children):
            spans = [" ".join(words[child.start : child.end]) for child in node.children]
            if len(set(spans)) < len(spans):
                return True
    return False
