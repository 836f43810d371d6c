"""Weighted logic programs, and the hypergraph solver that they share with the parser."""

from cpg.deduction.alignment import align
from cpg.deduction.hypergraph import Diverges
from cpg.deduction.rules.program import Program, shipped_programs
from cpg.deduction.rules.proofs import Proof
from cpg.deduction.rules.solution import Solution
from cpg.deduction.rules.terms import Item
from cpg.deduction.semirings import Semiring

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
