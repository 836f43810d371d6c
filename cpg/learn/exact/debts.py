"""Which modules could write which tokens, whatever the order: what prunes the copy search.

A module that reaches an output can only write tokens which that output has, and each token of an
output must be written by some module that reaches it. Sets of modules, of tokens and of links
(a module with one of its children) are the bits of an int.
"""

from collections.abc import Iterator
from typing import NamedTuple


class Outline(NamedTuple):
    """An example, with no order."""

    tokens: int
    parses: list[dict[int, int]]  # The modules of each, by the links that lead to them.


class Tally(NamedTuple):
    """An example, with its tokens and modules counted."""

    tokens: list[int]
    nodes: list[tuple[int, int, int]]  # A module, how far back its parent is, and the link to it.


class Debts(NamedTuple):
    allowed: list[int]  # The tokens that each module may write.
    owed: dict[int, list[int]]  # For a token, sets of modules: one of each must still write it.

    def paid(self, module: int, token: int) -> "Debts":
        left = [debt for debt in self.owed.get(token, ()) if not debt >> module & 1]
        return Debts(self.allowed, self.owed | {token: left})

    def without(self, module: int) -> "Debts | None":
        """After the module's program has ended. None if a debt is left with no one to pay it."""
        owed, bit = dict(self.owed), 1 << module
        for token, debts in self.owed.items():
            if self.allowed[module] >> token & 1 and debts:
                if bit in debts:
                    return None
                owed[token] = sorted({debt & ~bit for debt in debts}, key=int.bit_count)
        return Debts(self.allowed, owed)

    def fewest_constants(self, scope: int, known: dict[int, int]) -> int:
        """Debts that share no module need a constant each. `known` has other bounds, by token."""
        total = sum(known.values())
        for token, debts in self.owed.items():
            if not debts:
                continue
            taken, count = 0, -known.get(token, 0)
            for debt in debts:
                if debt & scope and not debt & taken:
                    taken |= debt
                    count += 1
            total += count > 0 and count
        return total


def debts_of(
    outlines: list[Outline], written: list[int], free: int, kept: int, dropped: int
) -> Debts | None:
    """None if no programs can fit. Only the `free` modules may write more than they have."""
    allowed = [-(free >> module & 1) for module in range(len(written))]
    reached = []
    for tokens, parses in outlines:
        surely, possibly = -1, 0
        for modules in parses:
            in_this = 0
            for links, some in modules.items():
                if not links & dropped:
                    possibly |= some
                    if not links & ~kept:
                        in_this |= some
            surely &= in_this
        unpaid = tokens
        for module in bits(possibly):
            unpaid &= ~written[module]
            if surely >> module & 1:
                if written[module] & ~tokens:
                    return None
                allowed[module] &= tokens
        reached.append((possibly, unpaid))
    writers: dict[int, int] = {}
    owed: dict[int, set[int]] = {}
    open_modules = list(bits(free))
    for possibly, unpaid in reached:
        for token in bits(unpaid):
            if token not in writers:
                writers[token] = sum([1 << m for m in open_modules if allowed[m] >> token & 1])
            if not possibly & writers[token]:
                return None
            owed.setdefault(token, set()).add(possibly & writers[token])
    return Debts(
        allowed, {token: sorted(debts, key=int.bit_count) for token, debts in owed.items()}
    )


def bits(members: int) -> Iterator[int]:
    while members:
        highest = members.bit_length() - 1
        yield highest
        members ^= 1 << highest
