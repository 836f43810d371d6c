"""Substitution programs, as differentiable draws."""

import contextlib
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn.functional import gumbel_softmax

from cpg.errors import LearningError
from cpg.learn.cases import Case
from cpg.learn.slots import Reading, read_slots
from cpg.model.model import Model
from cpg.programs.semantics import Untaught
from cpg.programs.substitution.kind import Substitution
from cpg.programs.substitution.program import GAP, HOLE, Fillings, Place

# The share of the gradient that passes through a slot left open. Below 1, the lowest rule that
# has the right object learns to fill the slot, and so it is filled in every context.
_THROUGH_OPEN = 0.25

_Key = tuple[str, Place]


class SubstitutionNetwork:
    """One private row of logits for each slot of each module: leave it open, or take an object."""

    def __init__(self, model: Model) -> None:
        self._semantics = semantics = cast(Substitution, model.semantics)
        if semantics.dictionary is None:
            raise LearningError("The Gumbel learner needs a dictionary. Use --learner exact.")
        self._interpreter = semantics.interpreter(model.grammar, model.programs)
        self._frozen = {m: dict(p.slots) for m, p in model.programs.items() if type(p) is Fillings}
        self._logits: dict[_Key, Tensor] = {}  # A slot gets its row when a draw first meets it.
        self._options: dict[_Key, list[Place | None]] = {}
        self._readings: dict[Case, Reading | None] = {}
        self._draws: dict[_Key, tuple[Tensor, int]] = {}

    def parameters(self) -> list[Tensor]:
        return list(self._logits.values())

    def drew_mode(self) -> bool:
        return all(pick == self._logits[key].argmax() for key, (_, pick) in self._draws.items())

    def draw(self, cases: list[Case], temperature: float) -> tuple[Tensor, dict[str, Any]]:
        self._draws = {}
        programs: dict[str, Any] = {}
        probabilities = [torch.ones(())]
        for case in cases:
            if case not in self._readings:
                readings = (read_slots(self._interpreter, tree, case.label) for tree in case.trees)
                self._readings[case] = next(filter(None, readings), None)
            if reading := self._readings[case]:
                probabilities += self._probabilities(reading, temperature)
                modules = (self._semantics.module(node) for node in reading.nodes if node.rule)
                programs |= {m: dict(self._frozen.get(m, {})) for m in modules if m}
        for (module, slot), (_, pick) in self._draws.items():
            programs[module][slot] = self._options[module, slot][pick]
        return torch.stack(probabilities), {m: Fillings.of(p) for m, p in programs.items()}

    def _probabilities(self, reading: Reading, temperature: float) -> list[Tensor]:
        """For each slot, the probability that it ends up with the target's token."""
        right = {slot: torch.zeros(()) for slot in reading.wanted}
        still_open = {slot: torch.ones(()) for slot in reading.wanted}

        def choose(
            module: str, slot: Place, group: list[Place], offered: list[list[Place]]
        ) -> Place | None:
            objects = {(c, k): o for c, each in enumerate(offered) for k, o in enumerate(each)}
            # Binding a gap to the hole is the same as leaving it to a higher rule.
            places = [at for at in objects if slot[1] != GAP or objects[at] != HOLE]
            draw, options, pick = self._draw((module, slot), places, temperature)
            texts = [reading.texts.get(objects[at]) if at in objects else None for at in options]
            source = options[pick]
            if source and source not in objects:
                raise Untaught(module)
            for each in group:
                matches = torch.tensor([float(text == reading.wanted[each]) for text in texts])
                right[each] = right[each] + still_open[each] * (draw @ matches)
                if source is None or objects[source] == HOLE:
                    passed = _THROUGH_OPEN * draw[pick]
                    still_open[each] = still_open[each] * (passed + (draw[pick] - passed).detach())
            return source

        with contextlib.suppress(Untaught):
            list(self._interpreter.fill(reading.nodes, choose))
        return list(right.values())

    def _draw(
        self, key: _Key, places: list[Place], temperature: float
    ) -> tuple[Tensor, list[Place | None], int]:
        """One draw a step, shared by every use of the module."""
        module, slot = key
        if slot in self._frozen.get(module, {}):
            return torch.ones(1), [self._frozen[module][slot]], 0
        if key not in self._logits:
            self._logits[key] = (0.01 * torch.randn(len(places) + 1)).requires_grad_()
            self._options[key] = [*places, None]
        if key not in self._draws:
            draw = gumbel_softmax(self._logits[key], temperature, hard=True)
            self._draws[key] = draw, int(draw.argmax())
        draw, pick = self._draws[key]
        return draw, self._options[key], pick
