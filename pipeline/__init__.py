"""Benchmarks and your own tasks: load them, select a few examples, train and evaluate.

>>> from cpg_data import compare, evaluate, select, train
>>> few = select("scan")
>>> model = train("scan", few)
>>> len(few), evaluate(model, "scan").accuracy("test")
(14, 100.0)
"""

TYPE_CHECKING = False  # Importing it from `typing` would take longer than all else here.
if TYPE_CHECKING:
    from .api import compare, evaluate, load, sample, score, select, split, stats, train

__all__ = ["compare", "evaluate", "load", "sample", "score", "select", "split", "stats", "train"]


def __getattr__(name: str) -> object:
    """The API is imported on first use, so that a command can handle Ctrl-C from its start."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
