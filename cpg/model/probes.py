"""Sentences made to try a model's programs. They are the same at every run."""

import itertools
from collections.abc import Collection, Iterator
from functools import cached_property
from random import Random

from cpg.grammar.analysis.generate import Generator, Sentence
from cpg.grammar.grammar import Terminal
from cpg.grammar.patterns import Pattern
from cpg.model.translator import Translator

_SLACKS = (0, 0, 0, 0, 1, 1, 2, 2, 2, 4, 4, 4, 8, 8, 8, 16)
_MOST_PATHS = 3000
_MOST_WORDS = 200  # Of one class.
# Values on which two programs that agree on usual ones tend to part.
_ODD_NUMBERS = ("0", "7", "05", "12", "100", "1000", "2.5", "2.50", "1.005", "-3")
_ODD_INSERTIONS = ("'", '"', "\\", '\\"', "\\'", "\\\\", "`", " ", " Q", "Q", "q", "-", "_")

# Rules from the lowest up, each with the position of the one before, and a word for the lowest.
_Path = tuple[list[tuple[int, int]], tuple[int, str]]
_ANY_WORD = -1, ""


class Prober:
    """Its sentences use a module that is not taught only if they must."""

    def __init__(self, model: Translator) -> None:
        self._model, self._grammar = model, model.grammar
        self.seen = [word for parse in model.parsed_examples.values() for word in parse.words]
        self.generator = Generator(model.grammar, self.seen, self.is_untaught)
        self._rules = list(filter(self.generator.usable, range(len(model.grammar.rules))))

    def is_untaught(self, module: str) -> bool:
        if module in self._model.table:
            return self._model.table[module] is None
        if rules := self._grammar.modules.get(module):
            return self._model.semantics.needs_program(rules[0])
        return bool(module) and not self._model.semantics.named_words_are_arguments

    def through_rules(self) -> Iterator[Sentence]:
        """Yield sentences through each rule, short ones first."""
        return self._sampled([([(rule, -1)], _ANY_WORD) for rule in self._rules], _SLACKS)

    def through(self, module: str) -> Iterator[Sentence]:
        """Yield sentences through one module, short ones first."""
        paths: list[_Path] = [
            ([(rule, -1)], _ANY_WORD)
            for rule in self._rules
            if module in (self._grammar.rules[rule].module, *self._grammar.rules[rule].children)
        ]
        if (word := self._grammar.word_modules.get(module)) is not None:
            for rule, at, terminal in self.word_places:
                if terminal.module(word) == module and word in terminal.words:
                    paths.append(([(rule, -1)], (at, word)))
        return self._sampled(paths, _SLACKS)

    def around(self, modules: Collection[str], repeats: int) -> Iterator[Sentence]:
        """Yield sentences with each of the modules under each parent and over each child."""
        rng = Random(0)
        paths = [path for path in self._paths if not self._modules(path).isdisjoint(modules)]
        if len(paths) > _MOST_PATHS:
            paths = rng.sample(paths, _MOST_PATHS)
        return self._sampled(paths, [0, 2, 0, 4, 0, 1, 2, 8][:repeats])

    def _sampled(self, paths: list[_Path], slacks: Collection[int]) -> Iterator[Sentence]:
        rng = Random(0)
        for slack, (path, word) in itertools.product(slacks, paths):
            yield self.generator.sample(rng, path[0][0], slack, word, path[1:])

    @cached_property
    def word_places(self) -> list[tuple[int, int, Terminal]]:
        """Each rule and position that has a word as an argument, with the word's class."""
        grammar = self._grammar
        return [
            (rule, at, grammar.terminals[grammar.terminal_index[grammar.rules[rule].body[at]]])
            for rule in self._rules
            for at in grammar.rules[rule].arguments
            if grammar.rules[rule].body[at] in grammar.terminal_index
        ]

    @cached_property
    def _paths(self) -> list[_Path]:
        """Each rule and word under each rule that can have it, also by way of unit rules."""
        rules = self._grammar.rules
        parents: dict[str, list[tuple[int, int]]] = {}
        for rule in self._rules:
            for at in rules[rule].arguments:
                parents.setdefault(rules[rule].body[at], []).append((rule, at))
        paths: list[_Path] = [([(rule, -1)], _ANY_WORD) for rule in self._rules]
        for rule, at, terminal in self.word_places:
            paths += [([(rule, -1)], (at, word)) for word in self._words(terminal)]
        for path, word in paths:
            top = rules[path[-1][0]]
            climbs = top.unit or (len(path) == 1 and word == _ANY_WORD)
            if climbs and len(paths) < 20 * _MOST_PATHS:
                on_path = {rule for rule, _ in path[1:]}
                above = parents.get(top.head, ())
                paths += [([*path, step], word) for step in above if step[0] not in on_path]
        return paths

    def _words(self, terminal: Terminal) -> list[str]:
        usual = self.generator.words[terminal.name]
        if terminal.pattern is None:
            return usual[:_MOST_WORDS]
        pattern = Pattern(terminal.pattern)
        plain = max(usual, key=lambda word: (word in self.seen, len(word)))
        middle = max(1, len(plain) // 2)
        odd = [*_ODD_NUMBERS, *(plain[:middle] + each + plain[middle:] for each in _ODD_INSERTIONS)]
        return [plain, *(word for word in odd if pattern.end(word) == len(word))]

    def _modules(self, path: _Path) -> set[str | None]:
        steps, (at, word) = path
        grammar = self._grammar
        modules: set[str | None] = {grammar.rules[rule].module for rule, _ in steps}
        if at >= 0:
            name = grammar.rules[steps[0][0]].body[at]
            modules |= {name, grammar.terminals[grammar.terminal_index[name]].module(word)}
        return modules
