"""Earley's algorithm with one word of lookahead. It builds the hypergraph of every parse.

    item(rule, dot + 1, i, j + 1) += item(rule, dot, i, j) * word(j)
    item(rule, dot + 1, i, k)     += item(rule, dot, i, j) * constituent(type, j, k)

The positions are the nodes of the lexer's lattice, so the forest holds every split that parses.
An item whose dot is at the end is a constituent. What is then computed is the solver's business.

Under right recursion, one constituent completes a chain of others, most of which no parse uses.
As in Leo (1991), the chart jumps to the chain's top, and fills in the chain only if it is used.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from heapq import heappop, heappush
from typing import NamedTuple

from cpg import limits
from cpg.deduction.hypergraph import Hypergraph
from cpg.deduction.ranking import Ranking
from cpg.errors import LimitError
from cpg.grammar.grammar import Derivation
from cpg.grammar.parsing.dots import ANY_KIND, COMPLETE, Dots, Kind
from cpg.grammar.parsing.lattice import Place, Token

# The dot that an edge moves, and what it moves over: ~terminal, a rule, or None for any rule.
# The edge that reads a token has TOKEN in place of a dot, and then the token's index.
Label = tuple[int, int | None]
TOKEN = -1
_Item = tuple[int, int, tuple[int, ...]]  # Dot, origin, and its node (none before the first dot).
_Scan = tuple[list[_Item], int, tuple[int]]  # Items, the terminal that they read, and its node.
_GOAL = 0  # The node of the whole sentence.
_LONG = 16  # Words in a constituent, past which it pays to look for a chain above it.


class _Jump(NamedTuple):
    """The label of an edge that stands for a chain, from the constituent at its foot."""

    origin: int
    head: int
    over: int | None


class Forest(NamedTuple):
    graph: Hypergraph
    goal: int
    tokens: list[Token]

    def _token(self, label: Label) -> Token | None:
        dot, index = label
        return self.tokens[index] if dot == TOKEN and index is not None else None

    def words(self, labels: list[Label]) -> list[str]:
        return [token.word for token in map(self._token, labels) if token and token.word]

    def cheapest_splits(self) -> "Forest":
        def cost(label: Label) -> int:
            token = self._token(label)
            return token.cost if token else 0

        return self._replace(graph=Ranking(self.graph, cost, self.goal).ties())

    def only_split(self, labels: list[Label]) -> Hypergraph:
        """The part of the graph that has the same words as one of its derivations."""
        tokens = filter(None, map(self._token, labels))
        spans = {(each.word, each.start, each.after.position) for each in tokens}

        def is_kept(label: Label) -> bool:
            token = self._token(label)
            return not token or (token.word, token.start, token.after.position) in spans

        return [[edge for edge in edges if is_kept(edge[0])] for edges in self.graph]


class Stop(NamedTuple):
    """The furthest that the start of a sentence could be read."""

    position: int
    words: list[str]
    expected: Kind


class Chart:
    def __init__(self, dots: Dots, by_rule: bool = False) -> None:
        """With `by_rule`, each rule has its own constituents, so that an edge knows its child."""
        self._dots = dots
        self._by_rule = by_rule
        self._predict = lru_cache(limits.CACHE_ENTRIES)(self._predictions)

    def forest(self, start: Place, tokens_at: Callable[[Place], list[Token]]) -> Forest | None:
        """Every parse of every path through the lattice; None if there is none."""
        self._fill(start, tokens_at)
        if not self._graph[_GOAL]:
            return None
        if self._tops:
            self._fill_chains()
        return Forest(self._graph, _GOAL, self._tokens)

    def stop(self, start: Place, tokens_at: Callable[[Place], list[Token]]) -> Stop:
        """Where a lattice with no parse fails."""
        self._fill(start, tokens_at)
        place = max(self._reached)
        # Lookahead has pruned what could have come next, so those places are filled again.
        expected = self._fill(start, tokens_at, open_at=place.position)
        position, words = place.position, []
        while step := self._reached[place]:
            place, word = step
            words.append(word)
        return Stop(position, words[::-1], expected)

    def _fill(
        self, start: Place, tokens_at: Callable[[Place], list[Token]], open_at: int = -1
    ) -> Kind:
        """Make a column for each place that is reached. Return what could be read at `open_at`."""
        graph: Hypergraph = [[]]
        self._graph, self._edges = graph, 0
        self._tokens: list[Token] = []
        self._waiting: list[dict[int, list[_Item]]] = []
        self._tops: dict[tuple[int, int], _Item | None] = {}
        self._reached: dict[Place, tuple[Place, str] | None] = {start: None}
        scans: dict[Place, list[_Scan]] = {start: []}
        queue, expected, end = [start], 0, self._dots.end
        while queue:
            place = heappop(queue)
            tokens, ahead = tokens_at(place), 0
            for token in tokens:
                ahead |= token.kind
            is_open = place.position == open_at
            root = self._column(ANY_KIND if is_open else ahead, scans.pop(place))
            readers = [(items, symbol) for symbol, items in self._waiting[-1].items() if symbol < 0]
            if is_open:
                expected |= sum(1 << ~symbol for _, symbol in readers)
                if root:
                    expected |= end
            for token in tokens:
                label, node = (TOKEN, len(self._tokens)), (len(graph),)
                self._tokens.append(token)
                if root and token.kind == end:
                    graph[_GOAL].append((label, (root,)))
                if read := [(items, s, node) for items, s in readers if token.kind >> ~s & 1]:
                    graph.append([(label, ())])
                    if token.after not in scans:
                        self._reached[token.after] = place, token.word
                        heappush(queue, token.after)
                    scans.setdefault(token.after, []).extend(read)
        return expected

    def _column(self, kind: Kind, scanned: list[_Scan]) -> int | None:
        """Make the items that end at the next position; return the root's node, if it is one."""
        dots, graph, by_rule = self._dots, self._graph, self._by_rule
        symbols, rules, heads, ahead = dots.symbol, dots.rule, dots.heads, dots.ahead
        position = len(self._waiting)
        waiting: dict[int, list[_Item]] = {}
        self._waiting.append(waiting)
        nodes: dict[tuple[int, int], int] = {}
        empties: dict[int, list[tuple[int | None, int]]] = {}
        agenda: list[_Item] = []

        def add(dot: int, origin: int, label: Label | _Jump, tails: tuple[int, ...]) -> None:
            merged = symbols[dot] == COMPLETE and not by_rule
            key = (-heads[rules[dot]] if merged else dot, origin)
            node = nodes.get(key)
            if node is None:
                nodes[key] = len(graph)
                agenda.append((dot, origin, (len(graph),)))
                graph.append([(label, tails)])
            else:
                graph[node].append((label, tails))

        def advance(items: list[_Item], over: int | None, child: tuple[int, ...]) -> None:
            self._count(len(items))
            for dot, origin, before in items:
                if ahead[dot + 1] & kind:
                    add(dot + 1, origin, (dot, over), before + child)

        if not position:
            agenda.append((dots.first_dot[dots.root_rule], 0, ()))
        for items, terminal, token in scanned:
            advance(items, terminal, token)
        goal = None
        for item in agenda:
            dot, origin, node = item
            symbol = symbols[dot]
            if symbol != COMPLETE:
                if symbol > 0 and symbol not in waiting:
                    agenda += [(start, position, ()) for start in self._predict(symbol, kind)]
                waiting.setdefault(symbol, []).append(item)
                for over, empty in empties.get(symbol, ()):
                    advance([item], over, (empty,))
            elif not node:
                add(dot, origin, (dot, None), ())  # An empty rule.
            elif rules[dot] == dots.root_rule:
                goal = node[0]
            else:
                head, over = heads[rules[dot]], rules[dot] if by_rule else None
                if origin == position:
                    empties.setdefault(head, []).append((over, node[0]))
                if position - origin <= _LONG or not (top := self._top(origin, head)):
                    advance(self._waiting[origin][head], over, node)
                elif ahead[top[0] + 1] & kind:
                    add(top[0] + 1, top[1], _Jump(origin, head, over), node)
        return goal

    def _count(self, edges: int) -> None:
        self._edges += edges
        if self._edges > limits.FOREST_EDGES + limits.FOREST_EDGES_A_WORD * len(self._waiting):
            raise LimitError(
                "The sentence is too long for a grammar this ambiguous. Give "
                "each level of precedence a type of its own, or split the sentence."
            )

    def _top(self, origin: int, head: int) -> _Item | None:
        """The last of a chain of items, each the only one that waits for the one before."""
        dots, chain, key = self._dots, [], (origin, head)
        while key not in self._tops:
            items = self._waiting[key[0]].get(key[1], [])
            if len(items) == 1 and dots.symbol[items[0][0] + 1] == COMPLETE:
                chain.append((key, items[0]))
                key = items[0][1], dots.heads[dots.rule[items[0][0]]]
            else:
                self._tops[key] = None
        top = self._tops[key]
        for key, item in reversed(chain):
            top = self._tops[key] = top or item
        return top

    def _fill_chains(self) -> None:
        """Replace each jump under the goal with the constituents that it passed over."""
        graph, todo, seen = self._graph, [_GOAL], {_GOAL}
        while todo:
            node = todo.pop()
            edges, graph[node] = graph[node], []
            made: dict[tuple[int, int], int] = {}
            for label, tails in edges:
                if isinstance(label, _Jump):
                    self._fill_chain(label, tails, node, made)
                else:
                    graph[node].append((label, tails))
            new = {tail for _, tails in graph[node] for tail in tails} - seen
            seen |= new
            todo += new

    def _fill_chain(
        self, jump: _Jump, child: tuple[int, ...], top: int, made: dict[tuple[int, int], int]
    ) -> None:
        """Go up until the top, or a constituent that another jump has made."""
        graph, (origin, head, over) = self._graph, jump
        while True:
            self._count(1)
            item = dot, start, before = self._waiting[origin][head][0]
            edge = (dot, over), before + child
            key = origin, head
            node = top if item is self._tops[key] else made.setdefault(key, len(graph))
            if node < len(graph):
                graph[node].append(edge)
                return
            graph.append([edge])
            rule = self._dots.rule[dot]
            origin, head, child = start, self._dots.heads[rule], (node,)
            over = rule if self._by_rule else None

    def _predictions(self, symbol: int, kind: Kind) -> list[int]:
        """The first dots of the type's rules that a word of this kind may follow."""
        return [dot for dot in self._dots.starts[symbol] if self._dots.ahead[dot] & kind]

    def completed(self, dot: int) -> int | None:
        """The grammar's rule that an edge from this dot finishes, if any."""
        symbols, rule = self._dots.symbol, self._dots.rule[dot]
        finishes = symbols[dot] == COMPLETE or symbols[dot + 1] == COMPLETE
        return rule if finishes and rule != self._dots.root_rule else None

    def derivation(self, labels: Iterable[Label]) -> Derivation:
        """The parse that a hyperpath stands for, from its labels in post-order."""
        steps = []
        for dot, over in labels:
            if dot == TOKEN:
                continue
            if over is not None and over < 0:
                steps.append(over)
            if (rule := self.completed(dot)) is not None:
                steps.append(rule)
        return tuple(steps)
