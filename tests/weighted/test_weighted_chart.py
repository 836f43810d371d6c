"""The chart against a slow twin, which lists every derivation of a tiny sentence."""

from collections import defaultdict
from functools import cache
from itertools import combinations, pairwise, permutations, product
from math import exp, log, prod

import numpy as np
import pytest
import torch

from cpg.learn.weighted.network import averaged
from cpg.learn.weighted.trainer import batch_loss
from cpg.weighted.automaton import Trees
from cpg.weighted.backtrace import Backtrace
from cpg.weighted.chart import MAX, SILENT_NODES, SUM, fill_chart
from cpg.weighted.factors import factors_of, may_own, plan
from cpg.weighted.modules import Module, Node
from cpg.weighted.scores import Weights, column_counts, column_starts, score_words
from cpg.weighted.words import split_words

ROOT = Module("", ("", ""))
A, B = Module("a", ("a",)), Module("b", ("b",))
UNARY, BINARY = Module("f", ("f(", ")")), Module("g", ("g(", ",", ")"))
LIST = Module("[]", ("[", ",", "]"), fewest=1)
GRAMMARS = {
    "unary": ([ROOT, UNARY, A, B], [[1, 2, 3], [1, 2, 3]], 3),
    "binary": ([ROOT, BINARY, UNARY, A, B], [[1, 4], [2, 3], [3, 4], [4]], 4),
    "list": ([ROOT, LIST, A, B], [[1], [2, 3]], 4),
}


def derivations(trees, fillers, weights, scores):
    """Return each tree's derivation weights, straight from the definition of the model."""
    at, modules, length = column_starts(trees), trees.modules, len(scores)
    score = scores[:, 0]

    def unanchored(module, start, end):
        cues = [exp(score[i, at.cue + module] + score[i, module] / 2) for i in range(start, end)]
        return exp(weights.unanchored[module]) * (1 + 0.1 * sum(cues))

    def implied(slot):
        leaves = [module for module in fillers[slot] if not modules[module].slots]
        return [(Node(m), exp(weights.link[m, slot]) * unanchored(m, 0, length)) for m in leaves]

    @cache
    def filled(slot, start, end, silent):
        edge = score[start, at.slot_first + slot] + score[end - 1, at.slot_last + slot]
        return [
            (tree, weight * exp(edge + weights.link[module, slot]))
            for module in fillers[slot]
            for tree, weight in nodes(module, start, end, silent)
        ]

    def layouts(module, start, end):
        """Yield the spoken children, each as its slot and span, in the order of the sentence."""
        first, count = trees.first_slot[module], modules[module].slots
        spans = list(combinations(range(start, end + 1), 2))
        for size in range(end - start + 1 if modules[module].is_list else count + 1):
            orders = permutations(range(first, first + count), size)
            for slots in [(first,) * size] if modules[module].is_list else orders:
                for some in combinations(spans, size):
                    if all(left[1] <= right[0] for left, right in pairwise(some)):
                        yield list(zip(slots, some))

    def nodes(module, start, end, silent):
        first, count = trees.first_slot[module], modules[module].slots
        for spoken in layouts(module, start, end):
            is_silent = [span for _, span in spoken] == [(start, end)]
            needs_child = module == 0 or modules[module].is_list
            if (is_silent and not silent) or (needs_child and not spoken):
                continue
            own, anchors = 0.0, []
            for i in range(start, end):
                if any(left <= i < right for _, (left, right) in spoken):
                    continue
                done = [slot for slot, (_, right) in spoken if right <= i]
                extra = 0.0, 0.0
                if done:
                    state = done[0] if len(done) == 1 else len(fillers)  # Only one module has two.
                    extra = score[i, at.own + state], score[i, at.own_anchor + state]
                elif spoken:
                    slot = spoken[0][0]
                    extra = score[i, at.left + slot], score[i, at.left_anchor + slot]
                own += score[i, at.owner + module] + extra[0]
                anchors.append(exp(score[i, module] + extra[1] - extra[0]))
            if module == 0:
                anchors = [1.0]
            elif spoken:
                ends = score[start, at.first + module] + score[end - 1, at.last + module]
                anchors.append(exp(ends) * unanchored(module, start, end))
            own += weights.enter[spoken[0][0]] if spoken else 0.0
            below = silent - 1 if is_silent and module else SILENT_NODES
            slots = [slot for slot, _ in spoken]
            options = [filled(slot, *span, below) for slot, span in spoken]
            for slot in range(first, first + count):
                if slot not in slots:
                    slots.append(slot)
                    options.append(implied(slot))
            for children, anchor in product(product(*options), anchors):
                tree = Node(module, tuple(c for _, (c, _) in sorted(zip(slots, children))))
                yield tree, exp(own) * anchor * prod(weight for _, weight in children)

    found = defaultdict(list)
    for tree, weight in nodes(0, 0, length, SILENT_NODES):
        found[tree].append(weight)
    return found


def sorted_lists(node, modules):
    children = [sorted_lists(child, modules) for child in node.children]
    return Node(node.module, tuple(sorted(children) if modules[node.module].is_list else children))


@pytest.mark.parametrize("name", GRAMMARS)
@pytest.mark.parametrize("seed", range(3))
def test_the_chart_agrees_with_every_derivation_listed(name, seed):
    modules, fillers, length = GRAMMARS[name]
    trees, random = Trees(modules, fillers), np.random.default_rng(seed)
    shapes = (len(modules), len(fillers)), len(modules), len(fillers)
    weights = Weights(None, None, None, None, *(random.normal(size=shape) for shape in shapes))
    scores = random.normal(size=(length, 1, sum(column_counts(trees))))
    sentences = [split_words("w " * length)]
    listed = derivations(trees, fillers, weights, scores)

    def chart(semiring, automaton):
        allowed = may_own(trees, automaton, sentences, None)
        factors = factors_of(np, semiring, weights, plan(trees, automaton), scores, allowed)
        rows = fill_chart(np, semiring, factors)
        return factors, rows, rows[-1].state[0, 0, 0, 0]

    total = sum(map(sum, listed.values()))
    assert chart(SUM, trees.all)[2] == pytest.approx(total)
    factors, rows, greatest = chart(MAX, trees.all)
    assert greatest == pytest.approx(max(map(max, listed.values())))
    best = Backtrace(trees.all, factors, rows, 0).best().bare()
    assert max(listed[sorted_lists(best, modules)]) == pytest.approx(greatest)
    for tree in list(listed)[:: len(listed) // 8 + 1]:
        assert chart(SUM, trees.only([tree]))[2] == pytest.approx(sum(listed[tree]))

    tensors = Weights(None, None, None, None, *map(torch.tensor, weights[4:]))
    parts = plan(trees, trees.all).converted(torch.tensor)
    allowed = torch.tensor(may_own(trees, trees.all, sentences, None))
    factors = factors_of(torch, SUM, tensors, parts, torch.tensor(scores), allowed)
    assert fill_chart(torch, SUM, factors)[-1].state[0, 0, 0, 0].item() == pytest.approx(total)


def test_an_ensemble_gives_the_mean_of_its_members_scores():
    random = np.random.default_rng(0)
    shapes = (5, 3), (5, 32), (160, 64), (97, 9), (3, 2), 3, 2
    members = [Weights(*(random.normal(size=shape) for shape in shapes)) for _ in range(3)]
    features = random.integers(1, 5, (4, 2, 3))
    *each, together = (
        score_words(np, weights, features, features > 0)
        for weights in [*members, averaged(members)]
    )
    unshifted = [0, 1, 2, 6, 7, 8]  # The owners' scores are shifted by a constant for each word.
    assert together[..., unshifted] == pytest.approx(np.mean(each, 0)[..., unshifted], abs=1e-2)


def test_training_pulls_down_a_weight_that_would_overflow():
    """Every row is already right, so only the size of its weight is left to change."""
    log_weights = torch.tensor([30.0, 600.0, 600.0], dtype=torch.double, requires_grad=True)
    batch_loss(log_weights.exp(), log_weights.exp(), torch.tensor([5, 5, 100])).backward()
    assert log_weights.grad.tolist() == pytest.approx([0, 1 / 5 / 16, 0])


def test_a_row_with_no_derivation_adds_no_loss():
    total, own = torch.tensor([[4.0, 4.0], [1.0, 0.0]], dtype=torch.double)
    assert batch_loss(total, own, torch.tensor([3, 3])).item() == pytest.approx(log(4) / 16)
