"""Weighted logic programs, and the hypergraph solver that they share with the parser."""

from importlib import import_module
from typing import TYPE_CHECKING

from cpg.deduction.alignment import align
from cpg.deduction.hypergraph import Diverges
from cpg.deduction.semirings import Semiring

if TYPE_CHECKING:
    from cpg.deduction.rules import Item, Program, Proof, Solution, shipped_programs

__all__ = [
    "Diverges",
    "Item",
    "Program",
    "Proof",
    "Semiring",
    "Solution",
    "align",
    "shipped_programs",
]


def __getattr__(name: str) -> object:
    """The rule language loads NumPy, which the parser has no need of."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("cpg.deduction.rules"), name)
