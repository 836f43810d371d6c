"""Benchmarks and your own tasks: load them, select a few examples, train and evaluate.

>>> few = select("scan")
>>> model = train("scan", few)
>>> len(few), evaluate(model, "scan").accuracy("test")
(14, 100.0)
"""

from .api import evaluate, load, score, select, train

__all__ = ["evaluate", "load", "score", "select", "train"]
