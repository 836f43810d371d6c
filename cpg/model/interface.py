"""What both kinds of model can do: the exact one, which has a grammar, and the weighted one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

from cpg.errors import CPGError
from cpg.example import Example
from cpg.files import StrPath
from cpg.model.explain import Explanation
from cpg.programs.semantics import AnySemantics


class Guess(NamedTuple):
    """A model's best output for a sentence. An exact model has one only if it is sure."""

    output: str | None
    probability: float | None  # That the output is right. An exact model gives none.
    refusal: CPGError | None  # Why the model would not answer.

    def outcome(self, best_guess: bool = False) -> str | CPGError:
        """Return the output, or else the refusal."""
        if self.output is not None and (best_guess or not self.refusal):
            return self.output
        assert self.refusal
        return self.refusal

    def answer(self, best_guess: bool = False) -> str:
        """Return the output, or else raise the refusal."""
        if isinstance(outcome := self.outcome(best_guess), CPGError):
            raise outcome
        return outcome


class AnyModel(ABC):
    examples: tuple[Example, ...]
    signature: Mapping[str, Any]
    semantics: AnySemantics  # How the parts of an output are compared and laid out.

    @abstractmethod
    def translate(self, sentence: str, best_guess: bool = False) -> str:
        """Return the output, or raise a CPGError with the reason why there is none."""

    @abstractmethod
    def guesses(self, sentences: Iterable[str], advise: bool = True) -> list[Guess]:
        """For each sentence, the best output, its probability and any reason to refuse it.

        Without `advise`, no time is spent on finding what would settle a refusal.
        """

    @abstractmethod
    def explain(self, sentence: str) -> Explanation: ...

    @abstractmethod
    def save(self, path: StrPath) -> None: ...

    def signed(self, facts: Mapping[str, Any]) -> Self:
        """Return the same model with more in its signature."""
        return replace(self, signature={**self.signature, **facts})  # type: ignore[type-var]

    def translate_many(
        self, sentences: Iterable[str], best_guess: bool = False
    ) -> list[str | CPGError]:
        """For each sentence, its output or else the error that `translate` would raise."""
        if isinstance(sentences, str):
            raise CPGError("translate_many takes a list of sentences. For one, use translate.")
        return [guess.outcome(best_guess) for guess in self.guesses(sentences)]
