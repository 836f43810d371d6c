"""What a model does not know, each with a short sentence whose translation would settle it."""

import itertools
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from cpg.errors import AmbiguousError, CPGError, UnsettledError
from cpg.grammar.analysis.writing import write_sentence
from cpg.grammar.grammar import Node
from cpg.model.ambiguities import open_ambiguities
from cpg.model.probes import Prober
from cpg.model.translator import Translator
from cpg.programs.semantics import Untaught

Gap = tuple[str, Hashable]  # A module, and what is not known about it.


class Question(NamedTuple):
    module: str
    reason: str
    sentence: str


class Refusal(NamedTuple):
    """A sentence that the model refuses."""

    sentence: str
    reasons: dict[Gap, str]  # All that it is seen to lack.
    length: int
    equal_arguments: bool
    ambiguous: bool
    new_words: int  # Those that no example has. Made-up ones are harder to translate.

    @property
    def rank(self) -> tuple[bool, int, int, int]:
        """Lower is better to ask."""
        return self.equal_arguments, len(self.reasons), self.length, self.new_words


class Examiner:
    """Finds the gaps of one model by trying it on sentences."""

    def __init__(self, model: Translator) -> None:
        self._model = model
        self.prober = Prober(model)
        self._seen = set(self.prober.seen)
        self._settling: dict[Gap, str | None] = {}

    def refusal(self, sentence: str) -> Refusal | None:
        model = self._model
        try:
            model.decide(sentence)
        except UnsettledError as error:
            reasons = {(error.module, error.gap): str(error)}
        except CPGError:
            return None  # Such as a stand-in for a pattern that no sample word matches.
        else:
            return None
        words, derivation, parses = model.parser.parse(sentence)
        # A translation stops at the first thing that it lacks, which may hide the others.
        for module in model.modules_of(derivation, words):
            if model.table.get(module) is None:
                reasons.setdefault((module, None), str(model.unsettled(Untaught(module))))
        equal = has_equal_arguments(model.grammar.nodes(derivation, words), words)
        new = sum(word not in self._seen for word in words)
        return Refusal(sentence, reasons, len(words), equal, parses > 1, new)

    def refusal_of_words(self, words: list[str]) -> Refusal | None:
        return self.refusal(write_sentence(self._model.parser, words))

    @cached_property
    def refusals(self) -> list[Refusal]:
        """The sentences tried that are refused, the best to ask first."""
        model, prober = self._model, self.prober
        partial = {m for m, p in model.programs.items() if not model.semantics.is_final(p)}
        sentences = itertools.chain(
            prober.through_rules(), prober.around(model.rivalled, 2), prober.around(partial, 8)
        )
        distinct = dict.fromkeys(tuple(words) for _, words in sentences)
        found = [self.refusal_of_words(list(words)) for words in distinct]
        found += [*self._ambiguous, *self._untaught_words()]
        return sorted(filter(None, found), key=lambda refusal: refusal.rank)

    @cached_property
    def _ambiguous(self) -> list[Refusal]:
        return list(filter(None, map(self.refusal, open_ambiguities(self._model.parser))))

    def _untaught_words(self) -> Iterator[Refusal]:
        """A class may have thousands of these, so they all take their turn in one sentence."""
        model = self._model
        for terminal in {each.name: each for _, _, each in self.prober.word_places}.values():
            modules = {word: terminal.module(word) or "" for word in terminal.words}
            untaught = [word for word in modules if self.prober.is_untaught(modules[word])]
            if not untaught:
                continue
            first = modules[untaught[0]], None
            if frame := self._best_through(first):
                before, _, after = frame.sentence.partition(untaught[0])
                words = model.parser.parse(frame.sentence).words
                is_whole = frame.sentence.count(untaught[0]) == words.count(untaught[0]) == 1
                others = {gap: text for gap, text in frame.reasons.items() if gap != first}
                for word in untaught:
                    if is_whole:
                        reason = str(model.unsettled(Untaught(modules[word])))
                        reasons = {(modules[word], None): reason, **others}
                        yield frame._replace(sentence=before + word + after, reasons=reasons)
                    elif own := self._best_through((modules[word], None)):
                        yield own

    def _best_through(self, gap: Gap) -> Refusal | None:
        found = []
        for _, words in self.prober.through(gap[0]):
            refusal = self.refusal_of_words(words)
            if refusal and gap in refusal.reasons:
                found.append(refusal)
                if len(found) > 3 and not refusal.equal_arguments:
                    break
        return min(found, key=lambda refusal: refusal.rank, default=None)

    def settling(self, error: UnsettledError, sentence: str) -> str | None:
        """A short sentence that is refused for the same reason, if one is found."""
        gap = error.module, error.gap
        if gap not in self._settling:
            found = self._best_through(gap)
            if not found and error.gap is not None:
                found = next((each for each in self.refusals if gap in each.reasons), None)
            self._settling[gap] = found.sentence if found else None
        tie = self._tie_within(sentence) if isinstance(error, AmbiguousError) else None
        return min(filter(None, [self._settling[gap], tie]), key=len, default=None)

    def _tie_within(self, sentence: str) -> str | None:
        """Two parses may differ in many places, so any open tie of the sentence's rules will do."""
        own = self._rules(sentence)
        return next((r.sentence for r in self._ambiguous if self._rules(r.sentence) <= own), None)

    def _rules(self, sentence: str) -> set[int]:
        return {step for step in self._model.parser.parse(sentence).derivation if step >= 0}

    def questions(self) -> list[Question]:
        found: dict[Gap, Question] = {}
        for refusal in self.refusals:
            for gap, reason in refusal.reasons.items():
                found.setdefault(gap, Question(gap[0], reason, refusal.sentence))
        return list(found.values())


def has_equal_arguments(nodes: list[Node], words: list[str]) -> bool:
    """Such a sentence (`look after look`) cannot show which argument goes where."""
    for node in nodes:
        if len({child.end - child.start for child in node.children}) < len(node.children):
            spans = [" ".join(words[child.start : child.end]) for child in node.children]
            if len(set(spans)) < len(spans):
                return True
    return False
