"""The rule language. Text is read, facts are merged, rules are grounded, and values are solved."""

from cpg.deduction.rules.language.terms import Item
from cpg.deduction.rules.program import Program, shipped_programs
from cpg.deduction.rules.proofs import Proof
from cpg.deduction.rules.solution import Solution

__all__ = ["Item", "Program", "Proof", "Solution", "shipped_programs"]
