"""Train a conditional random field whose alignment of words to symbols is latent.

The loss of a row is the log of the inside weight of all trees, less that of the row's own tree.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np
import torch

from cpg.grammar.lexicon import Lexicon
from cpg.learn.weighted.adam import Adam
from cpg.learn.weighted.habits import find_habits
from cpg.learn.weighted.inventory import Inventory, take_inventory
from cpg.learn.weighted.network import DIMENSIONS, UNITS, Network, averaged
from cpg.learn.weighted.prior import find_prior
from cpg.trees import Tree
from cpg.weighted.automaton import Automaton, Trees
from cpg.weighted.chart import SUM, Array, fill_chart
from cpg.weighted.decoder import Decoder
from cpg.weighted.expectations import find_expectations
from cpg.weighted.factors import Plan, factors_of, may_own, plan
from cpg.weighted.names import Names
from cpg.weighted.scores import Weights, encode, score_words
from cpg.weighted.words import Phrase, Sentence, describe, is_name_feature, split_words

_ENSEMBLE = 3  # On few rows a network depends much on its seed, so several are averaged.
_BATCH_ROWS = 16
_BATCH_WORDS = 22  # A batch of longer sentences has fewer, as memory grows with the cube.
_DROPOUT = 0.3
_WORD_DROPOUT = 0.5  # A word that was seen this often is hidden half of the time.
_NEW_NAMES = 0.12  # The share of rows whose names are hidden, so that new names are copied too.
_FEW_MODULES = 100  # With more, a step compares its trees only with those of a sample of modules.
_NEGATIVES = 30  # The modules of that sample which no tree of the batch has.
_SMALLEST = 1e-250  # Of a weight whose logarithm has a usable gradient.
_MOST_LOG_WEIGHT = 8.0  # Of all the derivations of a sentence, for each of its words.


class Effort(NamedTuple):
    epochs: int
    fewest_steps: int
    most_steps: int
    ensemble_steps: int = 0  # Several networks are trained if they take no more than this in all.


FULL, TRIAL = Effort(9, 100, 1600, 520), Effort(6, 60, 400)


class _Batch(NamedTuple):
    rows: list[int]
    features: torch.Tensor  # The distinct features of the batch.
    places: torch.Tensor  # (word, sentence, feature): an index into those.
    of_names: torch.Tensor  # Whether each of them helps to recognise a copied name.
    last_words: torch.Tensor
    may_own: torch.Tensor
    modules: Array  # Those of the rows' trees.
    given: Plan
    given_may_own: torch.Tensor
    roots: torch.Tensor


class _Step(NamedTuple):
    """What a step draws at random. It is drawn beforehand, so that threads cannot reorder it."""

    group: int
    chance: torch.Tensor  # For each word: it is hidden if this is below its rate of dropout.
    has_new_names: torch.Tensor
    kept: list[torch.Tensor]  # The masks for dropout.
    negative_noise: torch.Tensor | None


class Trainer:
    def __init__(
        self, sentences: Sequence[Sentence], outputs: Sequence[Tree], lexicon: Lexicon, seed: int
    ) -> None:
        self.inventory = inventory = take_inventory(sentences, outputs, lexicon)
        self.sentences = sentences
        self.trees = Trees(inventory.modules, inventory.fillers)
        self.order, self.random = Random(seed), torch.Generator().manual_seed(seed)
        self.names, self.described = _find_names(sentences, inventory, lexicon)
        self.prior = prior = find_prior(sentences, inventory, self.trees)
        counts = Counter(feature for row in self.described for word in row for feature in word)
        self.features = {f: n for n, f in enumerate(dict.fromkeys(["", *counts, *prior.lexical]))}
        self.is_name = np.array([is_name_feature(feature) for feature in self.features])
        self.is_lexical = np.array([feature in prior.lexical for feature in self.features])
        rates = {f: _WORD_DROPOUT / (_WORD_DROPOUT + counts[f]) for f in prior.lexical}
        self.word_dropout = torch.tensor([rates.get(feature, 0.0) for feature in self.features])
        self.everything = self._plan(self.trees.all)
        self.groups = self._groups()
        self.batches: dict[int, _Batch] = {}
        self.lost: set[int] = set()  # The rows that turn out to have no derivation.

    def jobs(self, effort: Effort, on_step: Callable[[float], None]) -> list[Callable[[], Weights]]:
        """Return a job for each network. They may run at once, and report the share done."""
        steps = min(max(effort.epochs * len(self.groups), effort.fewest_steps), effort.most_steps)
        count = _ENSEMBLE if _ENSEMBLE * steps <= effort.ensemble_steps else 1
        done = iter(range(count * steps))

        def report() -> None:
            on_step(next(done) / (count * steps))

        jobs: list[Callable[[], Weights]] = []
        for _ in range(count):
            network = Network(self.trees, self.features, self.prior, self.random)
            jobs.append(partial(self._fit, network, list(self._steps(steps)), report))
        return jobs

    def decoder(self, members: Sequence[Weights]) -> Decoder:
        """Return the model that the results of the jobs make together."""
        weights = Weights(*(array.astype(np.float16) for array in averaged(members)))
        weights.lexical[0] = weights.embedding[0] = 0
        modules, fillers = self.inventory.modules, self.inventory.fillers
        habits = find_habits(self.inventory)
        expectations = find_expectations(self.sentences, self.inventory.trees, modules)
        return Decoder(modules, fillers, habits, self.features, self.names, weights, expectations)

    def _steps(self, count: int) -> Iterator[_Step]:
        modules, uniform = len(self.trees.modules), partial(torch.rand, generator=self.random)
        waiting: list[int] = []
        for _ in range(count):
            waiting = waiting or self.order.sample(range(len(self.groups)), len(self.groups))
            group = waiting.pop()
            rows = self.groups[group]
            shape = len(self.sentences[rows[-1]].words), len(rows)
            yield _Step(
                group,
                uniform((*shape, 1)),
                uniform((len(rows), 1)) < _NEW_NAMES,
                [uniform((*shape, width)) > _DROPOUT for width in (DIMENSIONS, UNITS)],
                torch.randn(modules, generator=self.random) if modules > _FEW_MODULES else None,
            )

    def _fit(self, network: Network, steps: list[_Step], on_step: Callable[[], None]) -> Weights:
        optimizer = Adam(network.groups(len(self.sentences)))
        for number, step in enumerate(steps):
            on_step()
            if step.group not in self.batches:
                self.batches[step.group] = self._batch(self.groups[step.group])
            loss = self._loss(network, self.batches[step.group], step)
            optimizer.descend(loss, min(1, 2 * (1 - number / len(steps))))
        weights = network.weights(torch.arange(len(self.features)))
        return Weights(*(each.detach().numpy() for each in weights))

    def _groups(self) -> list[list[int]]:
        """Return the rows of each batch, which are of about the same length."""
        rows = self.order.sample(range(len(self.sentences)), len(self.sentences))
        groups: list[list[int]] = []
        for row in sorted(rows, key=lambda row: len(self.sentences[row].words)):
            room = _BATCH_ROWS * min(1, (_BATCH_WORDS / len(self.sentences[row].words)) ** 3)
            if not groups or len(groups[-1]) >= room:
                groups.append([])
            groups[-1].append(row)
        return groups

    def _batch(self, rows: list[int]) -> _Batch:
        sentences = [self.sentences[row] for row in rows]
        features = encode([self.described[row] for row in rows], self.features)
        is_name = self.is_name[features]
        distinct, places = np.unique(features, return_inverse=True)
        given = self.trees.only([self.inventory.trees[row] for row in rows])

        def allowed(automaton: Automaton) -> torch.Tensor:
            return torch.tensor(may_own(self.trees, automaton, sentences, self.names.copy))

        return _Batch(
            rows,
            torch.tensor(distinct),
            torch.tensor(places.reshape(features.shape)),
            torch.tensor(is_name.any(2, keepdims=True) & (is_name | self.is_lexical[features])),
            torch.tensor([len(sentence.words) - 1 for sentence in sentences]),
            allowed(self.trees.all),
            np.unique(given.node_module),
            self._plan(given),
            allowed(given),
            torch.tensor(given.roots),
        )

    def _loss(self, network: Network, batch: _Batch, step: _Step) -> torch.Tensor:
        weights = network.weights(batch.features)
        features = batch.features[batch.places]
        present = (features > 0) & (step.chance >= self.word_dropout[features])
        present &= ~(batch.of_names & step.has_new_names)
        masks = iter(step.kept)

        def dropout(values: torch.Tensor) -> torch.Tensor:
            return values * next(masks) / (1 - _DROPOUT)

        scores = score_words(torch, weights, batch.places, present, dropout)

        def inside(plan: Plan, allowed: torch.Tensor) -> torch.Tensor:
            rows = fill_chart(torch, SUM, factors_of(torch, SUM, weights, plan, scores, allowed))
            return torch.stack([row.state[0, 0] for row in rows])

        sampled = self._sampled_modules(batch, scores, step.negative_noise)
        total = inside(*sampled)[batch.last_words, range(len(batch.rows)), 0]
        own = inside(batch.given, batch.given_may_own)[batch.last_words, 0, batch.roots]
        self.lost.update(row for row, weight in zip(batch.rows, own.tolist()) if not weight)
        return batch_loss(total, own, batch.last_words + 1)

    def _sampled_modules(
        self, batch: _Batch, scores: torch.Tensor, noise: torch.Tensor | None
    ) -> tuple[Plan, torch.Tensor]:
        """Of many modules, keep those of the batch and those that its words most suggest."""
        if noise is None:
            return self.everything, batch.may_own
        count = len(self.trees.modules)
        suggested = scores.detach()[..., :count].amax((0, 1)) + 4 * noise
        suggested[batch.modules] = math.inf
        chosen = suggested.topk(min(count, len(batch.modules) + _NEGATIVES)).indices.sort().values
        return self._plan(self.trees.some(chosen.tolist())), batch.may_own[..., chosen]

    def _plan(self, automaton: Automaton) -> Plan:
        return plan(self.trees, automaton).converted(torch.tensor)


def batch_loss(total: torch.Tensor, own: torch.Tensor, words: torch.Tensor) -> torch.Tensor:
    """Each row has the weight of all trees, that of its own tree, and its number of words."""
    usable = own > _SMALLEST
    log_total = total[usable].log()
    # Where every row is easy, scores would grow without end, until the chart overflows.
    excess = (log_total / words[usable] - _MOST_LOG_WEIGHT).clip(0)
    return (log_total - own[usable].log() + excess).sum() / _BATCH_ROWS


def _find_names(
    sentences: Sequence[Sentence], inventory: Inventory, lexicon: Lexicon
) -> tuple[Names, list[list[list[str]]]]:
    """Return the known names, and the features of each row's words.

    A row does not know the names that it alone has, so that it teaches how to treat a new one.
    """
    counts = Counter(name for row in inventory.names for name in row)
    classes: dict[Phrase, dict[str, str | None]] = {}
    for words, name in counts:
        classes.setdefault(words, {})[name] = None
    for name, entries in lexicon.items():
        for text, lemma in entries.items():
            words = split_words(text).words
            classes.setdefault(words, {})[name] = lemma
            counts[words, name] += 2  # So it stays known to a row that has it too.
    names = Names(classes)

    def features(sentence: Sentence, own: list[tuple[Phrase, str]]) -> list[list[str]]:
        def known(words: Phrase) -> list[str]:
            return [c for c in names.classes_of(words) if counts[words, c] > own.count((words, c))]

        return describe(sentence, known)

    return names, [features(*row) for row in zip(sentences, inventory.names)]
