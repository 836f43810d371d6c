"""The errors that a user's input can cause. Anything else that is raised is a bug."""

from collections.abc import Hashable


class CPGError(Exception):
    """The base of every error that this toolkit raises on purpose."""


class GrammarError(CPGError):
    """A grammar, lexicon or dictionary cannot be used."""


class DataError(CPGError):
    """A file of examples, a download or a task folder cannot be used."""


class WriteError(DataError, OSError):
    """A file cannot be written."""


class ModelError(CPGError):
    """A model file is damaged, or is from a newer release."""


class DeductionError(CPGError):
    """A weighted logic program is malformed, or has no finite answer."""


class LimitError(CPGError):
    """Input is past one of the limits in docs/limits.md."""


class ParseError(CPGError):
    """A sentence is not in the grammar's language."""

    def __init__(
        self,
        message: str,
        position: int = 0,
        expected: tuple[str, ...] = (),
        unknown_word: str | None = None,
    ) -> None:
        super().__init__(message)
        self.position = position  # The offset of the first character that could not be read.
        self.expected = expected  # The classes that could come there, and perhaps "the end".
        self.unknown_word = unknown_word  # The word there, if no class has it.


class UnsettledError(CPGError):
    """The examples that a model learned from do not decide a sentence's translation."""

    def __init__(self, message: str, module: str = "", gap: Hashable = None) -> None:
        super().__init__(message)
        self.module = module
        self.gap = gap  # Equal for the module's refusals that one example would settle.
        self.example = ""  # A short sentence to add to the examples, with its translation.


class UntaughtError(UnsettledError):
    """No example has a rule or a word that the sentence needs, or none has it in this way."""


class UnsureError(CPGError):
    """A weighted model is not sure enough of its best translation."""


class AmbiguousError(UnsettledError):
    """The sentence has equally good parses that translate differently."""


class LearningError(CPGError):
    """A learner found no model for the examples."""

    def __init__(self, message: str, lines: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.lines = lines  # Of the rows at fault.


class NoGrammarError(LearningError):
    """Most of the rows follow no general rules, so no grammar can be induced from them."""
