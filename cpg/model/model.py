"""A learned translator, as users hold it."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from cpg.errors import CPGError, UnsettledError
from cpg.example import clipped
from cpg.files import StrPath
from cpg.model import store
from cpg.model.explain import Explanation, explain
from cpg.model.questions import Examiner, Question
from cpg.model.translator import Translator
from cpg.programs.notation import write_programs


class Model(Translator):
    def translate(self, sentence: str) -> str:
        """Raises ParseError or UnsettledError, with the reason, rather than guess."""
        try:
            return self.decide(sentence)
        except UnsettledError as error:
            shorter = self.examiner.settling(error)
            is_shorter = shorter is not None and len(shorter.split()) < len(sentence.split())
            error.example = shorter if shorter and is_shorter else sentence.strip()
            quoted = clipped(error.example) or "(the empty sentence)"
            error.args = (f"{error} To settle it, add an example for: {quoted}",)
            raise

    def translate_many(self, sentences: Iterable[str]) -> list[str | CPGError]:
        """For each sentence, its output or else the error that `translate` would raise."""
        if isinstance(sentences, str):
            raise CPGError("translate_many takes a list of sentences. For one, use translate.")
        return list(self._translations(sentences))

    def _translations(self, sentences: Iterable[str]) -> Iterator[str | CPGError]:
        for sentence in sentences:
            try:
                yield self.translate(sentence)
            except CPGError as error:
                yield error.with_traceback(None)

    def explain(self, sentence: str) -> Explanation:
        """The parse, with each rule's program and its output so far."""
        return explain(self, sentence, self.translate)

    @cached_property
    def examiner(self) -> Examiner:
        return Examiner(self)

    def questions(self) -> list[Question]:
        """What is still open, each with a sentence whose translation would help to settle it."""
        return self.examiner.questions()

    def show_all(self) -> str:
        """Every program under its module's name, as `learn(programs=...)` reads them."""
        return write_programs(self.grammar.unsplit, self.semantics, self.programs, self.doubtful)

    def save(self, path: StrPath) -> None:
        store.save(self, path)


def load(path: StrPath) -> Model:
    """Open a model that `Model.save` or `cpg train` wrote."""
    return store.load(path, Model)
