"""Adam, through torch's function. Its class would first spend seconds importing the compiler."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch.optim.adam import adam

_LONGEST_GRADIENT = 5.0


class Group(NamedTuple):
    parameters: list[torch.Tensor]
    rate: float
    decay: float


class Adam:
    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups = groups
        self._parameters = [each for group in groups for each in group.parameters]
        self._means = {each: torch.zeros_like(each) for each in self._parameters}
        self._squares = {each: torch.zeros_like(each) for each in self._parameters}
        self._steps = {each: torch.zeros(()) for each in self._parameters}

    def descend(self, loss: torch.Tensor, share_of_rate: float) -> None:
        """Take one step down the clipped gradient, unless that is not finite."""
        for parameter in self._parameters:
            parameter.grad = None
        torch.autograd.backward(loss)
        if not torch.nn.utils.clip_grad_norm_(self._parameters, _LONGEST_GRADIENT).isfinite():
            return
        for parameters, rate, decay in self._groups:
            adam(
                [each.data for each in parameters],
                [each.grad for each in parameters if each.grad is not None],
                [self._means[each] for each in parameters],
                [self._squares[each] for each in parameters],
                [],
                [self._steps[each] for each in parameters],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=rate * share_of_rate,
                weight_decay=decay,
                eps=1e-4,
                maximize=False,
            )
