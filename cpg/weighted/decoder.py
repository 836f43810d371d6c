"""Find each sentence's best tree, and the probability of that tree over all its derivations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from cpg.weighted.automaton import Automaton, Trees
from cpg.weighted.backtrace import Backtrace
from cpg.weighted.chart import MAX, SUM, Array, fill_chart
from cpg.weighted.expectations import Expectations, surprise_at
from cpg.weighted.factors import Plan, factors_of, may_own, plan
from cpg.weighted.modules import ROOT, Habit, Module, Node
from cpg.weighted.names import Names
from cpg.weighted.scores import Weights, encode, score_words
from cpg.weighted.words import Sentence, describe, is_name_feature, stem, stem_feature, word_feature

_PUNCTUATION = set('.,;:?!¿¡"“”„«»…。，、？！؟،।')
_BATCH_SENTENCES, _BATCH_CELLS = 24, 1_000_000
_ANY_TREE = Node(ROOT, (Node(ROOT),))  # It holds the place in a batch of a sentence with no tree.
_thread_pools = cache(ThreadpoolController)


class Reading(NamedTuple):
    sentence: Sentence
    tree: Node
    probability: float
    unknown: list[str]  # The words that no training row has, other than those copied.
    new_words: int  # How many such words were copied.
    surprise: float  # At what the words lead one to expect, and the tree lacks.


@dataclass(frozen=True, eq=False)
class Decoder:
    modules: list[Module]
    fillers: list[list[int]]  # For each slot of each module in turn, the modules of its type.
    habits: dict[int, Habit]  # For each list.
    features: dict[str, int]
    names: Names
    weights: Weights
    expectations: Expectations

    @cached_property
    def trees(self) -> Trees:
        return Trees(self.modules, self.fillers)

    @cached_property
    def _plan(self) -> Plan:
        return plan(self.trees, self.trees.all)

    @cached_property
    def _doubles(self) -> Weights:
        """With these, rounding is too small for a result to depend on the rest of its batch."""
        return Weights(*(array.astype(float) for array in self.weights))

    def read(self, sentences: Sequence[Sentence]) -> list[Reading | None]:
        """Return None for a sentence that has no tree. Those of one length are read together."""
        sentences = [self._without_new_marks(sentence) for sentence in sentences]
        by_length = defaultdict(list)
        for index, sentence in enumerate(sentences):
            by_length[len(sentence.words)].append(index)
        readings: dict[int, Reading | None] = {}
        for length, indices in by_length.items():
            size = min(_BATCH_SENTENCES, 1 + _BATCH_CELLS // (length * self._plan.links.size))
            for first in range(0, len(indices), size):
                batch = indices[first : first + size]
                # The matrices are so small that more threads would only wait for one another.
                with _thread_pools().limit(limits=1, user_api="blas"):
                    readings.update(zip(batch, self._read([sentences[at] for at in batch])))
        return [readings[index] for index in range(len(sentences))]

    def write(self, node: Node) -> str:
        return node.value or self.modules[node.module].write([*map(self.write, node.children)])

    def _without_new_marks(self, sentence: Sentence) -> Sentence:
        """A final `?` says nothing to a model that never saw one. Signs such as `<` stay."""
        kept = [
            (word, place)
            for word, place in zip(sentence.words, sentence.places)
            if word not in _PUNCTUATION or word_feature(word) in self.features
        ]
        return Sentence(sentence.text, *zip(*kept)) if kept else sentence

    def _read(self, sentences: list[Sentence]) -> Iterator[Reading | None]:
        described = [describe(sentence, self.names.classes_of) for sentence in sentences]
        features = encode(described, self.features)
        present = features > 0
        present[..., 0] = True  # A word with no known feature is still not padding.
        scores = score_words(np, self._doubles, features, present)
        everything = self.trees.all
        allowed = may_own(self.trees, everything, sentences, self.names.copy)
        factors = factors_of(np, MAX, self._doubles, self._plan, scores, allowed)
        rows = fill_chart(np, MAX, factors)
        totals = self._inside(everything, self._plan, scores, allowed)[:, 0]
        trees = {
            index: self._finish(Backtrace(everything, factors, rows, index).best(), sentence)
            for index, sentence in enumerate(sentences)
            if 0 < totals[index] < np.inf
        }
        given = self.trees.only([trees.get(i, _ANY_TREE).bare() for i in range(len(sentences))])
        allowed = may_own(self.trees, given, sentences, self.names.copy)
        (weights,) = self._inside(given, plan(self.trees, given), scores, allowed)
        for index, sentence in enumerate(sentences):
            if index in trees:
                probability = min(1.0, weights[index] / totals[index])
                yield self._reading(sentence, described[index], trees[index], probability)
            else:
                yield None

    def _reading(
        self, sentence: Sentence, described: list[list[str]], tree: Node, probability: float
    ) -> Reading:
        copied = {i for node in tree.nodes() if node.value for i in range(node.start, node.end)}
        new = {i for i, word in enumerate(sentence.words) if not self._knows(word)}
        unknown = [sentence.between(i, i + 1) for i in sorted(new - copied)]
        unlisted = [i for i in new & copied if not any(map(is_name_feature, described[i]))]
        surprise = surprise_at(self.expectations, sentence, tree, self.modules)
        return Reading(sentence, tree, probability, unknown, len(unlisted), surprise)

    def _knows(self, word: str) -> bool:
        return word_feature(word) in self.features or stem_feature(stem(word)) in self.features

    def _inside(self, automaton: Automaton, plan: Plan, scores: Array, allowed: Array) -> Array:
        rows = fill_chart(np, SUM, factors_of(np, SUM, self._doubles, plan, scores, allowed))
        return rows[-1].state[0, 0][:, automaton.roots]

    def _finish(self, node: Node, sentence: Sentence) -> Node:
        """Copy the values, and arrange the lists."""
        module = self.modules[node.module]
        if module.spelling:
            value = self.names.copy(module, sentence, node.start, node.end)
            return node._replace(value=value or "")
        children = [self._finish(child, sentence) for child in node.children]
        if habit := self.habits.get(node.module):
            children = habit.arrange(children, self.modules)
        return node._replace(children=tuple(children))
