"""The parameters that are trained, and how they add up to a model's weights."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from msgspec.structs import replace

from cpg.learn.weighted.adam import Group
from cpg.learn.weighted.prior import Prior, pieces_of
from cpg.weighted.automaton import Trees
from cpg.weighted.modules import Module
from cpg.weighted.scores import CONTEXT_VIEWS, MODULE_SCORES, Weights, column_counts

DIMENSIONS, UNITS = 32, 64
_WORD_RATE, _NETWORK_RATE, _LINK_RATE = 0.06, 0.006, 0.02
_DECAY, _LINK_DECAY = 0.1, 0.3  # The L2 penalties, against the loss of all the rows.


def _parts(module: Module) -> list[object]:
    """Return what a module shares weights by: `largest_one(...)` is like `largest(...)`."""
    if module.spelling:
        return ["any", "copy", ("class", module.symbol), module]
    pieces = [("piece", piece) for piece in pieces_of("".join(module.texts))]
    return ["any", ("symbol", module.symbol), replace(module, head=""), *pieces]


def _sharing(modules: Sequence[Module]) -> torch.Tensor:
    """Return the matrix from parts to modules. A part counts less if many modules have it."""
    owners: dict[object, list[int]] = {}
    for number, module in enumerate(modules):
        for part in dict.fromkeys(_parts(module)):
            owners.setdefault(part, []).append(number)
    groups = list(dict.fromkeys(map(tuple, owners.values())))
    matrix = torch.zeros(len(groups), len(modules))
    for row, group in enumerate(groups):
        matrix[row, list(group)] = len(group) ** -0.25
    return matrix / matrix.square().sum(0).sqrt()


class Network:
    def __init__(
        self, trees: Trees, features: Mapping[str, int], prior: Prior, random: torch.Generator
    ) -> None:
        modules, slots = trees.all.links.shape
        self.sharing = _sharing(trees.modules)
        lexical = np.zeros((len(features), modules), np.float32)
        for feature, number in features.items():
            lexical[number] = prior.lexical.get(feature, 0)
        self.prior_lexical = torch.tensor(lexical)
        self.prior_link = torch.tensor(prior.link).float()
        self.prior_unanchored = torch.tensor(prior.unanchored).float()
        units, columns = UNITS + DIMENSIONS + 1, sum(column_counts(trees))
        self.prior_output = torch.zeros(units, columns)
        self.prior_output[-1, :modules] = torch.tensor(prior.unseen)
        # The variants of a module share its links, and each adds its own to them.
        numbers = {module: number for number, module in enumerate(trees.modules)}
        plain = [numbers[replace(module, head="")] for module in trees.modules]
        self.plain = torch.tensor(plain)
        self.plain_slot = torch.tensor(
            [trees.first_slot[p] + s for p in plain for s in range(trees.modules[p].slots)]
        )

        def parameter(*shape: int, scale: float = 0.0) -> torch.Tensor:
            return (scale * torch.randn(shape, generator=random)).requires_grad_()

        views = CONTEXT_VIEWS * DIMENSIONS
        self.lexical = parameter(len(features), len(self.sharing))
        self.embedding = parameter(len(features), DIMENSIONS, scale=0.1)
        self.hidden = parameter(views, UNITS, scale=views**-0.5)
        self.module_output = parameter(units, MODULE_SCORES, len(self.sharing))
        self.slot_output = parameter(units, columns - MODULE_SCORES * modules)
        self.links = parameter(3, modules, slots)
        self.module_bias = parameter(2, modules)
        self.shared_bias = parameter(2)
        self.enter = parameter(slots)

    def groups(self, rows: int) -> list[Group]:
        biases = [self.module_bias, self.shared_bias, self.enter]
        network = [self.hidden, self.module_output, self.slot_output]
        return [
            Group([self.lexical, self.embedding, *biases], _WORD_RATE, _DECAY / rows),
            Group(network, _NETWORK_RATE, _DECAY / rows),
            Group([self.links], _LINK_RATE, _LINK_DECAY / rows),
        ]

    def weights(self, features: torch.Tensor) -> Weights:
        """Return the weights, with rows for just these features."""
        by_module = (self.module_output @ self.sharing).flatten(1)
        shared, of_child, of_slot = self.links
        is_variant = self.plain != torch.arange(len(self.plain))
        is_variant_slot = self.plain_slot != torch.arange(len(self.plain_slot))
        link = (shared + self.module_bias[0, :, None])[self.plain][:, self.plain_slot]
        link = link + of_child[:, self.plain_slot] * is_variant[:, None]
        link = link + of_slot[self.plain] * is_variant_slot
        unanchored = self.prior_unanchored + self.module_bias[1, self.plain] + self.shared_bias[1]
        return Weights(
            lexical=self.prior_lexical[features] + self.lexical[features] @ self.sharing,
            embedding=self.embedding[features],
            hidden=self.hidden,
            output=self.prior_output + torch.cat([by_module, self.slot_output], 1),
            link=self.prior_link + link + self.shared_bias[0],
            unanchored=unanchored,
            enter=self.enter,
        )


def averaged(members: Sequence[Weights]) -> Weights:
    """Return one wider network, whose scores are the mean of the members' scores."""
    count = len(members)
    hidden = np.zeros((CONTEXT_VIEWS, count, DIMENSIONS, count, UNITS), np.float32)
    for index, member in enumerate(members):
        hidden[:, index, :, index] = member.hidden.reshape(CONTEXT_VIEWS, DIMENSIONS, UNITS)
    mean = Weights(*(sum(arrays) / count for arrays in zip(*members)))
    of_units = [member.output[:UNITS] / count for member in members]
    of_vectors = [member.output[UNITS:-1] / count for member in members]
    return mean._replace(
        embedding=np.hstack([member.embedding for member in members]),
        hidden=hidden.reshape(-1, count * UNITS),
        output=np.vstack([*of_units, *of_vectors, mean.output[-1:]]),
    )
