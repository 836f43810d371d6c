"""Copy programs and the feed-forward dictionary, as differentiable draws."""

from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import gumbel_softmax, one_hot, pad

from cpg.errors import LearningError
from cpg.grammar.grammar import Node
from cpg.learn.cases import Case
from cpg.model.model import Model
from cpg.programs.copy.kind import Copy
from cpg.programs.copy.program import PASS, Template

_HIDDEN = 30
MOST_STEPS = 24

# One row of token probabilities for each position, and how many of the rows are really written.
# The others are where empty picks would write, so that those get a gradient too.
_Value = tuple[Tensor, int]


class CopyNetwork(nn.Module):
    def __init__(self, model: Model, cases: list[Case], tokens: list[str]) -> None:
        super().__init__()
        semantics = cast(Copy, model.semantics)
        only_copy = all(semantics.is_final(p) and p.spaced for p in model.programs.values())
        if semantics.slices or not only_copy:
            raise LearningError(
                "The Gumbel learner has no slices, and no programs that join, compute or choose. "
                "Use --learner exact."
            )
        self._steps = {module: program.steps for module, program in model.programs.items()}
        shapes: dict[str, tuple[int, int]] = {}  # The fewest steps and children of each module.
        extra = [s for steps in self._steps.values() for s in steps if isinstance(s, str)]
        for case in cases:
            steps = min(MOST_STEPS, len(case.example.output.split()))
            for node in case.trees[0]:
                module, arity = model.semantics.module(node), len(node.children)
                if node.module is None:
                    extra += node.lemma.split()
                if module and module not in model.programs:
                    shape = max(steps, arity), arity
                    shapes[module] = min(shapes.get(module, shape), shape)
        # Until the end of training, a unit rule passes its child on.
        self._units = {
            r.module: PASS for r in model.grammar.rules if r.unit and r.module not in self._steps
        }
        self._tokens = list(dict.fromkeys([*tokens, *extra]))
        self._index = {token: k for k, token in enumerate(self._tokens)}
        self._words = [module for module, (_, arity) in shapes.items() if not arity]
        self._rules = [module for module, (_, arity) in shapes.items() if arity]
        # A linear layer applied to ones is just its own logits. The last choice is "nothing".
        self.rules = nn.ParameterList(
            0.01 * torch.randn(shapes[rule][0], shapes[rule][1] + 1) for rule in self._rules
        )
        self.dictionary = nn.Sequential(
            nn.Embedding(len(self._words), _HIDDEN),
            nn.Tanh(),
            nn.Linear(_HIDDEN, len(self._tokens) + 1),
        )
        self._drew_mode = False

    def drew_mode(self) -> bool:
        return self._drew_mode

    def draw(self, cases: list[Case], temperature: float) -> tuple[Tensor, dict[str, Any]]:
        logits = dict(zip(self._rules, self.rules))
        if self._words:
            # Scaled down, as Adam moves every one of the hidden units at each step.
            meanings = self.dictionary(torch.arange(len(self._words))) / _HIDDEN**0.5
            logits |= dict(zip(self._words, meanings[:, None]))
        draws = {m: gumbel_softmax(each, temperature, hard=True) for m, each in logits.items()}
        picks = {module: draw.argmax(-1).tolist() for module, draw in draws.items()}
        self._drew_mode = all(picks[m] == each.argmax(-1).tolist() for m, each in logits.items())
        programs = dict(self._units)
        for module, draw in draws.items():
            kept = [pick for pick in picks[module] if pick < draw.shape[1] - 1]
            if module in self._words:
                programs[module] = Template(tuple(self._tokens[pick] for pick in kept))
            else:
                programs[module] = Template(tuple(kept))
        return torch.cat([self._probabilities(case, draws, picks) for case in cases]), programs

    def _probabilities(
        self, case: Case, draws: dict[str, Tensor], picks: dict[str, list[int]]
    ) -> Tensor:
        target = self._rows(case.example.output.split())
        most = 2 * len(target) + 4
        values: dict[Node, _Value] = {}
        for node in case.trees[0]:
            children = [values.pop(child) for child in node.children]
            if node.module in draws:
                rows, length = self._drawn(draws[node.module], picks[node.module], children)
            else:
                rows, length = self._frozen(node, children)
            values[node] = rows[:most], min(length, most)
        rows = pad(rows[:most], (0, 0, 0, max(0, len(target) - len(rows))))
        inside, beyond = rows[: len(target)], rows[len(target) :]
        return torch.cat([(inside * target).sum(-1), 1 - beyond.sum(-1)])

    def _rows(self, tokens: list[str]) -> Tensor:
        indices = torch.tensor([self._index[token] for token in tokens], dtype=torch.long)
        return one_hot(indices, len(self._tokens) + 1)[:, :-1].float()

    def _frozen(self, node: Node, children: list[_Value]) -> _Value:
        default = (0,) if node.module else node.lemma.split()
        written = [
            self._rows([step]) if isinstance(step, str) else children[step][0][: children[step][1]]
            for step in self._steps.get(node.module or "", default)
        ]
        unwritten = [rows[length:] for rows, length in children]
        return torch.cat([self._rows([]), *written, *unwritten]), sum(map(len, written))

    @staticmethod
    def _drawn(draw: Tensor, picks: list[int], children: list[_Value]) -> _Value:
        if not children:
            is_nothing = picks[0] == draw.shape[1] - 1
            return draw[:, :-1], 0 if is_nothing else 1
        lengths = [length for _, length in children]
        widest = max(1, *lengths)
        padded = torch.stack([pad(rows[:n], (0, 0, 0, widest - n)) for rows, n in children])
        blocks = (draw[:, :-1] @ padded.flatten(1)).view(len(picks) * widest, -1)
        # An empty pick keeps its place, so that the steps after it stay lined up with the target.
        lengths.append(max(1, min(lengths)))
        kept = [step * widest + k for step, pick in enumerate(picks) for k in range(lengths[pick])]
        last = max((step for step, pick in enumerate(picks) if pick < len(children)), default=-1)
        unwritten = [rows[length:] for rows, length in children]
        written = sum(lengths[pick] for pick in picks[: last + 1])
        return torch.cat([blocks[kept], *unwritten]), written
