"""A learned translator, as users hold it."""

from collections.abc import Iterable
from functools import cached_property

from cpg.errors import CPGError, UnsettledError
from cpg.example import clipped
from cpg.files import StrPath
from cpg.model import store
from cpg.model.explain import Explanation, explain
from cpg.model.interface import AnyModel, Guess
from cpg.model.questions import Examiner, Question
from cpg.model.translator import Translator
from cpg.programs.notation import write_programs
from cpg.programs.semantics import Untaught


class Model(Translator, AnyModel):
    def translate(self, sentence: str, best_guess: bool = False) -> str:
        """Raises ParseError or UnsettledError, with the reason. An exact model never guesses."""
        try:
            return self.decide(sentence)
        except UnsettledError as error:
            shorter = self.examiner.settling(error, sentence)
            is_shorter = shorter is not None and len(shorter.split()) < len(sentence.split())
            error.example = shorter if shorter and is_shorter else sentence.strip()
            quoted = clipped(error.example) or "(the empty sentence)"
            remedy = "extend the program" if error.module in self.given else "add an example"
            error.args = (f"{error} To settle it, {remedy} for: {quoted}",)
            raise

    def guesses(self, sentences: Iterable[str], advise: bool = True) -> list[Guess]:
        translate = self.translate if advise else self.decide
        found = []
        for sentence in sentences:
            try:
                found.append(Guess(translate(sentence), None, None))
            except CPGError as error:
                error.__context__ = None  # It and the traceback would keep the whole parse alive.
                found.append(Guess(None, None, error.with_traceback(None)))
        return found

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
        return write_programs(
            self.grammar.unsplit, self.semantics, self.programs, self.open_modules
        )

    @cached_property
    def open_modules(self) -> set[str]:
        """Those whose programs cannot be taken as given.

        A rival counts only if some sentence is known to depend on it. A program is also open if
        it has no output for an example, which the model then knows only by heart.
        """
        asked = {question.module for question in self.questions()} if self.rivals else set()
        rivals = [rival for rival in self.rivals if not asked.isdisjoint(rival)]
        found = set(self.undecided).union(*rivals)
        for words, derivation, _ in self.parsed_examples.values():
            try:
                self.run(derivation, words)
            except Untaught as missing:
                found.add(missing.module)
        return found - self.given

    def save(self, path: StrPath) -> None:
        store.save(self, path)


def load(path: StrPath) -> Model:
    """Open an exact model, for work that needs its grammar. `cpg.load` opens either kind."""
    return store.load(path, Model)


def exact_part(model: AnyModel) -> Model | None:
    """Return the model if it has programs to show, and None if it is a weighted one."""
    return model if isinstance(model, Model) else None
