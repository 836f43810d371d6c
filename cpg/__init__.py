"""Learn exact translators from a grammar and a handful of examples.

>>> import cpg
>>> grammar = cpg.parse_grammar('start: WORD "twice" \\n WORD: "walk" | "jump"')
>>> model = cpg.learn(grammar, [("walk twice", "W W"), ("jump twice", "J J")])
>>> model.translate("jump twice")
'J J'
"""

from importlib import import_module
from typing import TYPE_CHECKING

from cpg.errors import (
    CPGError,
    DataError,
    GrammarError,
    LearningError,
    LimitError,
    ModelError,
    NoGrammarError,
    ParseError,
    UnsettledError,
    UnsureError,
    UntaughtError,
)
from cpg.example import Example
from cpg.grammar.grammar import Grammar
from cpg.grammar.load import load_grammar, parse_grammar
from cpg.grammar.parsing.parser import Parser
from cpg.loading import load
from cpg.model.interface import AnyModel, Guess
from cpg.model.model import Model
from cpg.programs.copy.kind import Copy
from cpg.version import VERSION as __version__

if TYPE_CHECKING:
    from cpg.learn.choice import induce
    from cpg.learn.train import learn
else:
    # The first import of the subpackage binds the name `learn`, which belongs to the function.
    import_module("cpg.learn")
    del learn

__all__ = [
    "AnyModel",
    "CPGError",
    "Copy",
    "DataError",
    "Example",
    "Grammar",
    "GrammarError",
    "Guess",
    "LearningError",
    "LimitError",
    "Model",
    "ModelError",
    "NoGrammarError",
    "ParseError",
    "Parser",
    "UnsettledError",
    "UnsureError",
    "UntaughtError",
    "__version__",
    "induce",
    "learn",
    "load",
    "load_grammar",
    "parse_grammar",
]

_LEARNERS = {"induce": "cpg.learn.choice", "learn": "cpg.learn.train"}


def __getattr__(name: str) -> object:
    """The learners are imported on first use, as translating should not wait for them."""
    if name not in _LEARNERS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LEARNERS[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_LEARNERS]
