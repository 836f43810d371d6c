"""Learned programs at work: a sentence is translated, or refused if the examples leave it open."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from cpg.errors import AmbiguousError, CPGError, UnsettledError, UntaughtError
from cpg.example import Example
from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.parsing.evaluator import Functions, no_value
from cpg.grammar.parsing.parser import Parse, Parser, Weights
from cpg.grammar.parsing.ties import FEW_TIES
from cpg.model.ambiguities import conflict
from cpg.programs.semantics import AnySemantics, Programs, Run, Untaught

_LONGEST_TREE = 300  # Characters in a message.


@dataclass(frozen=True, eq=False)
class Translator:
    grammar: Grammar
    semantics: AnySemantics
    programs: Programs
    # Each rival changes some programs, and fits the examples about as well. A program of None is
    # one that the examples would then not have taught.
    rivals: tuple[Programs, ...] = ()
    undecided: frozenset[str] = frozenset()  # Modules that the search did not settle.
    weights: Weights = field(default_factory=dict)
    examples: tuple[Example, ...] = ()  # Those that the learner needed, shortest first.
    signature: Mapping[str, Any] = field(default_factory=dict)
    given: frozenset[str] = frozenset()  # Modules whose programs were written by hand.

    def __getstate__(self) -> dict[str, Any]:
        """What a worker is sent: the fields, without the caches."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def parser(self) -> Parser:
        return Parser(self.grammar, self.weights)

    @cached_property
    def rivalled(self) -> set[str]:
        return {module for rival in self.rivals for module in rival}

    @cached_property
    def doubtful(self) -> set[str]:
        """The modules whose program is only the best guess."""
        return self.rivalled | self.undecided

    def decide(self, sentence: str) -> str:
        """The output on which every best parse and every rival agree."""
        found = self._output_or_parse(sentence)
        if isinstance(found, str):
            return found.strip()
        words, derivation, parses = found
        try:
            output = self.translate_parse(derivation, words)
            for other in self.parser.tied_parses(sentence) if parses > 1 else ():
                if self.translate_parse(other.derivation, other.words) != output:
                    raise self._ambiguous(found, other)
        except UnsettledError:
            # An example settles its own sentence, even if it settles no program.
            if sentence.strip() not in self._labels:
                raise
            return self._labels[sentence.strip()]
        return output

    @cached_property
    def _output_or_parse(self) -> Callable[[str], str | Parse]:
        """Translate while parsing. What a rival may translate otherwise is only parsed."""
        if not (functions := self.semantics.functions(self.grammar.unsplit, self.table)):
            return self.parser.parse
        rivalled = self._rivalled_steps
        words = [no_value if ~at in rivalled else each for at, each in enumerate(functions.words)]
        rules = [no_value if at in rivalled else each for at, each in enumerate(functions.rules)]
        return self.parser.evaluator(Functions(words, rules))

    def translate_parse(self, derivation: Derivation, words: list[str]) -> str:
        try:
            output = self.run(derivation, words)
        except Untaught as missing:
            raise self.unsettled(missing) from None
        if self.rivals and not self._rivalled_steps.isdisjoint(derivation):
            self._check_rivals(derivation, words, output)
        return output

    @cached_property
    def parsed_examples(self) -> dict[Example, Parse]:
        parses = {}
        for example in self.examples:
            with suppress(CPGError):
                parses[example] = self.parser.parse(example.input)
        return parses

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {example.input: example.output for example in self.examples}

    @cached_property
    def table(self) -> Programs:
        """Every program that is run, with None for those that are not settled."""
        return {**self.semantics.supplied(), **self.programs, **dict.fromkeys(self.undecided)}

    @cached_property
    def run(self) -> Run:
        """Translate by the simplest programs that fit, whatever their rivals say."""
        return self.semantics.compile(self.grammar.unsplit, self.table)

    def run_with(self, rival: Programs) -> Run:
        return self.semantics.compile(self.grammar.unsplit, {**self.table, **rival})

    def modules_of(self, derivation: Derivation, words: list[str]) -> list[str]:
        """The learned modules that a parse uses, lowest first."""
        supplied = self.semantics.supplied()
        names = (
            self.semantics.module(node) or (node.module if node.module in self.table else None)
            for node in self.grammar.nodes(derivation, words)
        )
        return [name for name in dict.fromkeys(names) if name and name not in supplied]

    def show(self, module: str) -> str:
        """A module's program in words, such as `x twice -> x x`."""
        return self._show(module, self.programs.get(module, self.table.get(module)))

    def _show(self, module: str, program: object) -> str:
        if program is None:
            return "unknown"
        return self.semantics.show(self.grammar.unsplit, module, program)

    @cached_property
    def taught_by(self) -> dict[str, Example]:
        """For each learned module, the shortest example that uses it."""
        found: dict[str, Example] = {}
        for example, (words, derivation, _) in self.parsed_examples.items():
            for module in self.modules_of(derivation, words):
                if module not in self.given:
                    found.setdefault(module, example)
        return found

    def unsettled(self, missing: Untaught) -> UnsettledError:
        module = missing.module
        what = f"the {'rule' if module in self.grammar.modules else 'word'} {module}"
        if module in self.undecided:
            return UnsettledError(f"The examples leave {what} open: many programs may fit.", module)
        if missing.when:
            what += f" {missing.when}"
        if module in self.given:
            message = f"The given program has no output for {what}."
            return UntaughtError(message, module, missing.gap)
        return UntaughtError(f"No example taught {what}.", module, missing.gap)

    @cached_property
    def _rival_runs(self) -> dict[int, Run]:
        return {}

    @cached_property
    def _rivalled_steps(self) -> set[int]:
        """A parse with none of these rules and word classes needs no rival to be run."""
        return set().union(*self._steps_of_rivals)

    @cached_property
    def _steps_of_rivals(self) -> list[set[int]]:
        grammar = self.grammar.unsplit
        steps = defaultdict(set)
        for index, rule in enumerate(grammar.rules):
            steps[rule.module].add(index)
        for index, terminal in enumerate(grammar.terminals):
            for name in filter(None, {terminal.name, *map(terminal.module, terminal.words)}):
                steps[name].add(~index)
        return [set().union(*(steps[module] for module in rival)) for rival in self.rivals]

    def _check_rivals(self, derivation: Derivation, words: list[str], output: str) -> None:
        for number, (rival, steps) in enumerate(zip(self.rivals, self._steps_of_rivals)):
            if steps.isdisjoint(derivation):
                continue
            if number not in self._rival_runs:
                self._rival_runs[number] = self.run_with(rival)
            if set(self._outputs(self._rival_runs[number], derivation, words)) == {output}:
                continue
            nodes = self.grammar.nodes(derivation, words)
            used = {node.module for node in nodes} | set(map(self.semantics.module, nodes))
            if module := next((module for module in rival if module in used), None):
                one, other = self.show(module), self._show(module, rival[module])
                raise UnsettledError(
                    f"The examples leave {module} open: it could be `{one}` or `{other}`, "
                    "and this sentence depends on which.".replace("\n", "; "),
                    module,
                )

    def _outputs(self, rival: Run, derivation: Derivation, words: list[str]) -> Iterator[str]:
        try:
            yield rival(derivation, words)
        except Untaught:
            # The rival may have read the examples with other rules, and then reads this so too.
            with suppress(CPGError):
                for other in self.parser.parses(" ".join(words), FEW_TIES):
                    with suppress(Untaught):
                        yield rival(other, words)

    def _ambiguous(self, one: Parse, other: Parse) -> UnsettledError:
        parts = [self.grammar.nodes(each.derivation, each.words) for each in (one, other)]
        shared = {(node.module, node.start, node.end) for node in parts[1]}
        own = [n for n in parts[0] if n.module and (n.module, n.start, n.end) not in shared]
        trees = [self.grammar.brackets(each.derivation, each.words) for each in (one, other)]
        if trees[0] == trees[1]:
            trees = [self.grammar.brackets(p.derivation, p.words, True) for p in (one, other)]
        return AmbiguousError(
            "The examples do not choose between two parses that translate differently: "
            f"{trees[0][:_LONGEST_TREE]} and {trees[1][:_LONGEST_TREE]}.",
            str((own or parts[0])[-1].module),
            conflict(self.grammar, one, other),
        )
