"""The dictionary of a substitution task, learned: which word class writes which terms.

The words write their terms in order, so each class takes the next few terms of an output. A token
that is the word's own lemma or variable becomes that placeholder, and one that is another word's
becomes a slot. The simplest dictionary has the fewest terms and slots.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from cpg.grammar.grammar import Node
from cpg.learn.cases import Case
from cpg.learn.exact.search import Budget, Fits, Learned, Run, Search
from cpg.programs.semantics import Programs
from cpg.programs.substitution.kind import LEMMA, SLOT, VARIABLE, Entry, Substitution

MOST_TERMS = 6  # Of one word class.
_Terms = list[list[str]]


@dataclass
class _Sentence:
    words: list[Node]
    terms: tuple[_Terms, _Terms]  # Those not at the front, and those at the front.
    references: set[str]  # The words' lemmas and variables.
    tokens: set[str]


def search_dictionary(
    semantics: Substitution, cases: list[Case], frozen: Programs, budget: Budget
) -> Fits | None:
    problem = _DictionaryProblem(semantics, frozen)
    runs = [[problem.start(case, tree) for tree in case.trees] for case in cases]
    return Search(problem, budget).cheapest(runs)


class _DictionaryProblem:
    """A run's state is its sentence, its next word, and how many terms of each sort are taken."""

    def __init__(self, semantics: Substitution, frozen: Programs) -> None:
        self._semantics, self._layout = semantics, semantics.layout
        self._entries = dict(frozen)
        self._bits: dict[str, int] = {}
        self._constants: set[str] = set()
        self.closed = 0

    def start(self, case: Case, nodes: list[Node]) -> Run:
        layout = self._layout
        words = sorted((node for node in nodes if node.rule is None), key=lambda node: node.start)
        terms: tuple[_Terms, _Terms] = [], []
        for term in layout.split(" ".join(case.example.output.split())):
            terms[layout.is_front(term)].append(layout.token.findall(term))
        references = {text for node in words for text in (node.lemma, layout.name(node.start))}
        tokens = {token for term in terms[0] + terms[1] for token in term}
        self._constants |= tokens - references
        bits = {self._bits.setdefault(node.type, 1 << len(self._bits)) for node in words}
        return Run(sum(bits), (_Sentence(words, terms, references, tokens), 0, (0, 0)))

    def advance(self, run: Run) -> Run | bool:
        sentence, first, counts = run.state
        taken = list(counts)
        for index in range(first, len(sentence.words)):
            node = sentence.words[index]
            if node.type not in self._entries:
                return Run(run.scope, (sentence, index, tuple(taken)), (node.type,))
            for term in self._entries[node.type].terms:
                front = self._layout.is_front(term)
                actual = sentence.terms[front][taken[front] :][:1]
                if not actual or not self._matches(sentence, node, term.split(), actual[0]):
                    return False
                taken[front] += 1
        return taken == [len(terms) for terms in sentence.terms]

    def _matches(self, sentence: _Sentence, node: Node, term: list[str], actual: list[str]) -> bool:
        return len(term) == len(actual) and all(
            text in sentence.references
            if token == SLOT
            else text == self._semantics.token_text(node, token)
            for token, text in zip(term, actual)
        )

    def options(self, need: tuple[str], waiting: list[Run]) -> Iterator[tuple[int, Entry]]:
        sentence, index, taken = waiting[0].state
        node = sentence.words[index]
        own = {token: self._semantics.token_text(node, token) for token in (VARIABLE, LEMMA)}
        objects = tuple(token for token, text in own.items() if text in sentence.tokens)
        shared = sum(word.lemma == node.lemma for word in sentence.words) > 1

        def readings(text: str) -> list[str]:
            found = [token for token in own if own[token] == text]
            found += [SLOT] * (
                text in sentence.references and (not found or LEMMA in found * shared)
            )
            return found + [text] * (text in self._constants)

        rest, front = (terms[at : at + MOST_TERMS] for terms, at in zip(sentence.terms, taken))
        for some, others in itertools.product(range(len(front) + 1), range(len(rest) + 1)):
            choices = [
                [" ".join(tokens) for tokens in itertools.product(*map(readings, term))]
                for term in front[:some] + rest[:others]
            ]
            for terms in itertools.product(*choices):
                tokens = " ".join(terms).split()
                taken_as_is = sum(token in sentence.references for token in tokens)
                yield len(terms) + tokens.count(SLOT) + 2 * taken_as_is, Entry(terms, objects)

    def choose(self, need: tuple[str], option: Entry) -> Learned:
        self._entries[need[0]] = option
        self.closed |= self._bits[need[0]]
        return {need[0]: option}

    def undo(self, need: tuple[str]) -> None:
        del self._entries[need[0]]
        self.closed &= ~self._bits[need[0]]

    def at_least(self, scope: int) -> int:
        return 0
