"""The paper's trainer: programs are drawn by hard Gumbel-softmax, and learned by gradient."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

import torch

from cpg.errors import CPGError, LearningError
from cpg.example import Example
from cpg.learn.cases import Case
from cpg.learn.curriculum import Progress, stages
from cpg.learn.gumbel.copy import MOST_STEPS, CopyNetwork
from cpg.learn.gumbel.substitution import SubstitutionNetwork
from cpg.learn.threads import one_torch_thread
from cpg.learn.weights import choose_parses, reproduces_by_some_parse
from cpg.model.model import Model
from cpg.programs.substitution.kind import Substitution

LEARNING_RATE = 0.1
HOTTEST, COLDEST = 10.0, 1.0
STEPS_A_TRY, TRIES = 300, 6  # A stage that is stuck starts again from new parameters.
LARGEST_BATCH = 24
FLOOR = 0.1  # A hard draw gives the target probability 0 or 1, so the log needs one.


class Network(Protocol):
    """The distributions of the modules that one stage has to learn."""

    def parameters(self) -> Any: ...

    def draw(self, cases: list[Case], temperature: float) -> tuple[torch.Tensor, dict[str, Any]]:
        """The probability of each target token under one draw, and the programs drawn."""

    def drew_mode(self) -> bool:
        """Whether each choice of the last draw was its distribution's most likely."""


def train_gumbel(
    model: Model,
    cases: list[Case],
    seed: int,
    validation: list[Example],
    progress: Callable[[Progress], None],
) -> Model:
    """Learn, stage by stage, the modules that `model` lacks."""
    trainer = _Trainer(cases, validation, progress)
    with one_torch_thread(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        for stage in stages(cases):
            model = trainer.learn_stage(model, stage)
    model, misparsed = choose_parses(replace(model, examples=tuple(trainer.needed)), cases)
    if wrong := _wrong(model, cases) or misparsed:
        raise _stuck(model, wrong, "The best parse does not reproduce every example")
    return model


class _Trainer:
    def __init__(
        self, cases: list[Case], validation: list[Example], progress: Callable[[Progress], None]
    ) -> None:
        self._tokens = sorted({token for case in cases for token in case.example.output.split()})
        self._validation, self._progress = validation, progress
        self._step = 0
        self.needed: list[Example] = []

    def _network(self, model: Model, cases: list[Case]) -> Network:
        if model.semantics.name == Substitution.name:
            return SubstitutionNetwork(model)
        return CopyNetwork(model, cases, self._tokens)

    def learn_stage(self, model: Model, stage: list[Case]) -> Model:
        """The model, with the first likely draw that gets the whole stage right frozen into it."""
        todo = wrong = _wrong(model, stage)
        if not todo:
            return model
        batch = todo[:: math.ceil(len(todo) / LARGEST_BATCH)]
        length = len(stage[0].words)
        for _ in range(TRIES):
            network = self._network(model, todo)
            optimizer = torch.optim.Adam([{"params": []}], LEARNING_RATE)
            plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=60)
            running = 0.0
            for _ in range(STEPS_A_TRY):
                temperature = max(COLDEST, HOTTEST * (1 - running))
                probabilities, programs = network.draw(batch, temperature)
                loss = -torch.log((probabilities + FLOOR) / (1 + FLOOR)).sum() / len(batch)
                drawn = replace(model, programs={**model.programs, **programs})
                wrong = _wrong(drawn, batch)
                accuracy = 1 - len(wrong) / len(batch)
                running += 0.1 * (accuracy - running)
                self._step += 1
                point = Progress(self._step, length, loss.item(), accuracy, temperature)
                if not wrong and network.drew_mode():
                    wrong = _wrong(drawn, todo)
                    if not wrong:
                        self.needed += [case.example for case in batch]
                        score = _accuracy(drawn, self._validation) if self._validation else None
                        self._progress(point._replace(validation=score))
                        return drawn
                    batch = batch + wrong[:2]
                self._progress(point)
                if not loss.requires_grad:
                    raise _stuck(model, wrong, "No module is left to learn, but the stage is wrong")
                # A draw that meets a new slot adds parameters.
                optimizer.param_groups[0]["params"] = list(network.parameters())
                optimizer.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimizer.step()
                plateau.step(loss.item())
        reason = f"The stage of {length}-word sentences did not converge"
        raise _stuck(model, wrong or batch, f"{reason} in {TRIES * STEPS_A_TRY} steps")


def _wrong(model: Model, cases: list[Case]) -> list[Case]:
    return [c for c in cases if not reproduces_by_some_parse(model, c)]


def _accuracy(model: Model, examples: list[Example]) -> float:
    right = 0
    for example in examples:
        try:
            right += model.decide(example.input) == example.output
        except CPGError:
            continue
    return right / len(examples)


def _stuck(model: Model, wrong: list[Case], reason: str) -> LearningError:
    used = dict.fromkeys(m for c in wrong for m in model.modules_of(c.derivation, c.words))
    modules = [module for module in used if module not in model.programs] or list(used)
    lines = [f"{reason}.", f"Rules and words at fault: {'; '.join(modules)}", "Sentences:"]
    lines += [f"  {case}" for case in wrong[:10]]
    lines.append(
        f"This learner writes no constants, makes at most {MOST_STEPS} copies in one rule, and "
        "needs short sentences first. Check the labels, or use --learner exact."
    )
    return LearningError("\n".join(lines), tuple(case.example.line for case in wrong))
