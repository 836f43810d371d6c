"""Weighted logic programs, and the hypergraph solver that they share with the parser."""

from cpg.deduction.alignment import align
from cpg.deduction.hypergraph import Diverges
from cpg.deduction.program import Program, shipped_programs
from cpg.deduction.proofs import Proof
from cpg.deduction.semirings import Semiring
from cpg.deduction.solution import Solution
from cpg.deduction.terms import Item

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
