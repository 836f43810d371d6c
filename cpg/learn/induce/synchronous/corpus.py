"""Trees for rows whose outputs are built from the outputs of their phrases."""

import math
from collections import defaultdict
from collections.abc import Container, Hashable
from functools import cache

from cpg.learn.induce.clock import Clock
from cpg.learn.induce.rows import ANY_NUMBER, COMPUTED_NUMBER, PUNCTUATION, Row
from cpg.learn.induce.synchronous import derive
from cpg.learn.induce.synchronous.alphabet import Alphabet, Coded, Codes
from cpg.learn.induce.synchronous.estimate import Events
from cpg.learn.induce.synchronous.finder import Finder
from cpg.learn.induce.synchronous.forests import Forests
from cpg.learn.induce.synchronous.inventory import Inventory
from cpg.learn.induce.trees.chart import Matcher, matcher_of, opposite_slot
from cpg.learn.induce.trees.rules import Analysis, Rule, Slot, observed

_ROWS_A_SHAPE = 3
_UNSEEN = 1e-3  # What a filler counts for in a slot that has not held it.


class Corpus:
    """Linked rows. Those of one shape differ only in linked words, so one parse serves all."""

    def __init__(self, rows: list[Row], codes: Codes, clock: Clock) -> None:
        self.rows = rows
        self._alphabet, self._clock = Alphabet(rows, codes), clock
        self._forests = Forests(self._alphabet)
        self._coded = {row: self._alphabet.encode(row) for row in rows}
        self.shapes = {row: _shape(coded, self._alphabet) for row, coded in self._coded.items()}

    @property
    def has_signs(self) -> bool:
        return any(token in PUNCTUATION for row in self.rows for token in row.links)

    def varied(self, rows: list[Row]) -> list[Row]:
        """The first few rows of each shape."""
        kept = {row for group in self._groups(rows) for row in group[:_ROWS_A_SHAPE]}
        return [row for row in rows if row in kept]

    def share(self, analyses: list[Analysis], sample: list[Row]) -> float:
        """How much of the corpus has a tree, to judge by a sample that favours rare shapes."""
        tried = {self.shapes[row] for row in sample}
        explained = {self.shapes[analysis.row] for analysis in analyses}
        shapes = [shape for shape in self.shapes.values() if shape in tried]
        return sum(shape in explained for shape in shapes) / len(shapes)

    def _groups(self, rows: list[Row], distinct: Container[str] = ()) -> list[list[Row]]:
        groups: dict[Hashable, list[Row]] = defaultdict(list)
        for row in rows:
            groups[self.shapes[row], *(w for w in row.words if w in distinct)].append(row)
        return list(groups.values())

    def _chart(self, row: Row, matcher: Matcher) -> derive.Chart:
        self._clock.check()
        return derive.chart_of(self._coded[row], matcher)

    def find_rules(self, rows: list[Row], seed: int, known: list[Analysis]) -> Inventory:
        """The search starts from the rules of the known trees."""
        coded = [self._coded[row] for row in self.varied(rows)]
        return Finder(coded, self._forests, Inventory.of(known), seed, self._clock).find()

    def trees(
        self, rows: list[Row], matcher: Matcher, seed: int, rightward: float
    ) -> list[Analysis]:
        """Outputs often leave open how operators group. `rightward` weighs right grouping."""

        @cache
        def weigh(slot: Slot, rule: Rule) -> float:
            outer, at = slot
            is_last = at == outer.arity - 1 and not outer.pattern[-1]
            opposite = opposite_slot(slot, rule, matcher.takes_phrases)
            return rightward if is_last and opposite == (rule, 0) else 1

        events, graphs, groups = Events(), [], []
        for group in self._groups(rows):
            chart = self._chart(group[0], matcher)
            if graph := derive.graph_of(self._coded[group[0]], chart, events, weigh):
                graphs.append(graph)
                groups.append(group)
        trees = derive.choose(graphs, events, seed) if graphs else []
        tree_of = {row: tree for group, tree in zip(groups, trees) for row in group}
        return [Analysis(row, tree_of[row]) for row in rows if row in tree_of]

    def extend(self, known: list[Analysis], rows: list[Row]) -> list[Analysis]:
        """Give each row the tree that is most like those known, if their rules derive it."""
        seen = observed(known)
        matcher = matcher_of(seen)
        totals = {slot: counts.total() for slot, counts in seen.items()}

        def cost(filling: derive.Filling) -> float:
            slot, filler = filling[:2]
            count = seen[slot][ANY_NUMBER if filler == COMPUTED_NUMBER else filler]
            return -math.log((count or _UNSEEN) / totals[slot])

        operators = {word for rule, _ in seen for word in rule.variant}
        tree_of = {}
        for group in self._groups(rows, operators):
            graph = derive.graph_of(self._coded[group[0]], self._chart(group[0], matcher), Events())
            if graph and (derivation := derive.cheapest(graph, cost)):
                tree_of.update(dict.fromkeys(group, derivation.tree))
        return [Analysis(row, tree_of[row]) for row in rows if row in tree_of]


def _shape(row: Coded, alphabet: Alphabet) -> Hashable:
    names = {ord(code): row.links.index(code) for code in row.links if code in alphabet.owned}
    symbols = [code.translate(names) or (word,) for word, code in zip(row.words, row.links)]
    return tuple(symbols), row.text.translate(names)
