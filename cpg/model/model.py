"""A learned translator, which refuses a sentence that its examples do not decide."""

import itertools
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from cpg.errors import UnsettledError
from cpg.example import Example
from cpg.files import StrPath
from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.parsing.parser import MOST_TIES, Parse, Parser, Weights
from cpg.programs.semantics import Programs, Semantics, Translator, Untaught

if TYPE_CHECKING:
    from cpg.model.explain import Explanation
    from cpg.model.questions import Question

MOST_RIVALS = 512


@dataclass(frozen=True, eq=False)
class Model:
    grammar: Grammar
    semantics: Semantics
    programs: Programs
    # Independent doubts. Each lists other programs, for some modules, that fit just as well.
    # A program of None is a module that the examples would then not have taught.
    rivals: tuple[tuple[Programs, ...], ...] = ()
    undecided: frozenset[str] = frozenset()  # Modules with too many rivals to list.
    weights: Weights = field(default_factory=dict)
    examples: tuple[Example, ...] = ()  # Those that the learner needed, shortest first.
    signature: Mapping[str, Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        """What a worker is sent: the fields, without the caches."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def parser(self) -> Parser:
        return Parser(self.grammar, self.weights)

    @cached_property
    def rivalled(self) -> set[str]:
        return {module for rivals in self.rivals for rival in rivals for module in rival}

    def translate(self, sentence: str) -> str:
        """Raises ParseError or UnsettledError, with the reason, rather than guess."""
        words, derivation, parses = self.parser.parse(sentence)
        output = self.translate_parse(derivation, words)
        if parses > 1:
            for other in self.parser.tied_parses(sentence):
                if self.translate_parse(other.derivation, other.words) != output:
                    raise self._ambiguous(Parse(words, derivation, parses), other)
        return output

    def translate_parse(self, derivation: Derivation, words: list[str]) -> str:
        try:
            output = self.run(derivation, words)
        except Untaught as missing:
            raise self.unsettled(missing.module) from None
        if self.rivals and (" ".join(words), output) not in self._labelled:
            self._check_rivals(derivation, words, output)
        return output

    @cached_property
    def _labelled(self) -> set[tuple[str, str]]:
        """Every rival reproduces these, if need be by another parse."""
        return {(" ".join(example.input.split()), example.output) for example in self.examples}

    @cached_property
    def run(self) -> Translator:
        """Translate by the first of the models that fit, whatever its rivals say."""
        return self._translator(self.programs)

    def _translator(self, programs: Programs) -> Translator:
        taught = {module: program for module, program in programs.items() if program is not None}
        # With no entry, a unit rule would pass its child on.
        units = [r.module for r in self.grammar.rules if r.unit and r.module in self.undecided]
        return self.semantics.translator(
            self.grammar.unsplit, {**self.semantics.supplied(), **taught, **dict.fromkeys(units)}
        )

    def modules_of(self, derivation: Derivation, words: list[str]) -> list[str]:
        """The learned modules that a parse uses, lowest first."""
        supplied = self.semantics.supplied()
        names = (
            self.semantics.module(node) or (node.module if node.module in self.programs else None)
            for node in self.grammar.nodes(derivation, words)
        )
        return [name for name in dict.fromkeys(names) if name and name not in supplied]

    def show(self, module: str) -> str:
        """A module's program in words, such as `x twice -> x x`."""
        program = self.programs.get(module, self.semantics.supplied().get(module))
        return self._show(module, program)

    @cached_property
    def taught_by(self) -> dict[str, Example]:
        """For each module, the shortest example that uses it."""
        found: dict[str, Example] = {}
        for example in self.examples:
            words, derivation, _ = self.parser.parse(example.input)
            found = dict.fromkeys(self.modules_of(derivation, words), example) | found
        return found

    def explain(self, sentence: str) -> "Explanation":
        """The parse, with each rule's program and its output so far."""
        from cpg.model.explain import explain

        return explain(self, sentence)

    def questions(self) -> list["Question"]:
        """What is still open, each with a sentence whose translation would help to settle it."""
        from cpg.model.questions import questions

        return questions(self)

    def save(self, path: StrPath) -> None:
        from cpg.model.store import save

        save(self, path)

    @cached_property
    def rival(self) -> Callable[[tuple[tuple[int, int], ...]], Translator]:
        """The translator with some rivals in place, each given as (doubt, pick)."""

        @lru_cache(4 * MOST_RIVALS)
        def translator(picks: tuple[tuple[int, int], ...]) -> Translator:
            programs = dict(self.programs)
            for doubt, pick in picks:
                programs |= self.rivals[doubt][pick]
            return self._translator(programs)

        return translator

    def _check_rivals(self, derivation: Derivation, words: list[str], output: str) -> None:
        nodes = self.grammar.nodes(derivation, words)
        used = {name for node in nodes for name in (node.module, node.type)}
        choices: list[list[tuple[int, int] | None]] = []
        for doubt, rivals in enumerate(self.rivals):
            distinct = {
                repr([item for item in rival.items() if item[0] in used]): (doubt, pick)
                for pick, rival in enumerate(rivals)
                if not used.isdisjoint(rival)
            }
            choices.append([None, *distinct.values()])
        too_many = math.prod(map(len, choices)) > 2 * MOST_RIVALS
        for combination in itertools.islice(itertools.product(*choices), 1, None):
            picks = tuple(pick for pick in combination if pick)
            try:
                if not too_many and self.rival(picks)(derivation, words) == output:
                    continue
            except Untaught:
                if self._by_another_parse(self.rival(picks), words) == {output}:
                    continue
            rival = self.rivals[picks[-1][0]][picks[-1][1]]
            module = next(module for module in rival if module in used)
            raise UnsettledError(
                f"The examples leave {module} open: it could be `{self.show(module)}` or "
                f"`{self._show(module, rival[module])}`, and this sentence depends on which.",
                module,
            )

    def _by_another_parse(self, rival: Translator, words: list[str]) -> set[str]:
        """A rival may have read the examples with other rules, and then reads this so too."""
        outputs = set()
        for derivation in self.parser.parses(" ".join(words), MOST_TIES):
            with suppress(Untaught):
                outputs.add(rival(derivation, words))
        return outputs

    def _ambiguous(self, one: Parse, other: Parse) -> UnsettledError:
        parts = [self.grammar.nodes(each.derivation, each.words) for each in (one, other)]
        shared = {(node.module, node.start, node.end) for node in parts[1]}
        own = [n for n in parts[0] if n.module and (n.module, n.start, n.end) not in shared]
        trees = [
            self.grammar.brackets(each.derivation, each.words, classes=True)[:300]
            for each in (one, other)
        ]
        return UnsettledError(
            f"The examples do not choose between two parses that translate differently: "
            f"{trees[0]} and {trees[1]}. Add an example like this one, or a priority.",
            str((own or parts[0])[-1].module),
        )

    def _show(self, module: str, program: Any) -> str:
        grammar = self.grammar.unsplit
        return "unknown" if program is None else self.semantics.show(grammar, module, program)

    def unsettled(self, module: str) -> UnsettledError:
        what = f"the {'rule' if module in self.grammar.modules else 'word'} {module}"
        if module in self.undecided:
            return UnsettledError(f"The examples leave {what} open: many programs fit.", module)
        if module in self.programs:
            return UnsettledError(f"No example taught {what} with children like these.", module)
        return UnsettledError(f"No example taught {what}.", module)
