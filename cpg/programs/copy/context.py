"""What a program may ask about its node's surroundings, to choose what it writes."""

from functools import cached_property

from cpg.grammar.grammar import Grammar, Node, Rule
from cpg.programs.copy.program import Selector


class Context:
    """One parse, with its root last."""

    def __init__(self, nodes: list[Node], words: list[str]) -> None:
        self._nodes, self._words = nodes, words
        self._heads: dict[str, dict[Node, tuple[int, Node]]] = {}

    @cached_property
    def parents(self) -> dict[Node, Node]:
        return {child: node for node in self._nodes for child in node.children}

    def answer(self, selector: Selector, node: Node) -> str:
        """Empty if the sentence has nothing of the kind that is asked about."""
        kind, subject = selector
        if isinstance(subject, int):
            child = node.children[subject]
            return " ".join(self._words[child.start : child.end]) if child.rule else _name(child)
        if kind == "place":
            return self._place(subject, node)
        return self._neighbour(subject, node, 0 if kind == "first" else -1)

    def _place(self, symbol: str, node: Node) -> str:
        """The nearest rule of this type above the node, and which of its children has the node."""
        while parent := self.parents.get(node):
            if parent.rule and parent.type == symbol:
                return _place_name(parent.rule, parent.rule.arguments[parent.children.index(node)])
            node = parent
        return ""

    def _neighbour(self, symbol: str, node: Node, which: int) -> str:
        """The rule or word of this type or class that is nearest in the tree."""
        heads, below = self._heads_of(symbol), node
        above: Node | None = node
        while above:
            found = [heads[c][1] for c in above.children if c is not below and c in heads]
            if found:
                return _name(found[which])
            below, above = above, self.parents.get(above)
        return ""

    def _heads_of(self, symbol: str) -> dict[Node, tuple[int, Node]]:
        """Each phrase passes up the highest node of this type in it, with that node's depth."""
        if symbol not in self._heads:
            heads = self._heads[symbol] = {}
            for node in self._nodes:
                if node.type == symbol:
                    heads[node] = 0, node
                elif inside := [heads[child] for child in node.children if child in heads]:
                    depth, head = min(inside, key=lambda each: each[0])
                    heads[node] = depth + 1, head
        return self._heads[symbol]


def possible_answers(grammar: Grammar, module: str, selector: Selector) -> set[str] | None:
    """All that `Context.answer` may give at this module, or None if that may be any text."""
    kind, subject = selector
    if isinstance(subject, int):
        symbols = {rule.children[subject] for rule in grammar.modules[module]}
    else:
        symbols = {subject}
    answers = {""}
    for symbol in symbols:
        if symbol in grammar.terminal_index:
            terminal = grammar.terminals[grammar.terminal_index[symbol]]
            if terminal.pattern is not None:
                return None
            answers |= {lemma or word.lower() for word, lemma in terminal.words.items()}
        elif kind == "child":
            return None
        for rule in map(grammar.rules.__getitem__, grammar.rules_of.get(symbol, ())):
            if kind == "place":
                answers |= {_place_name(rule, at) for at in rule.arguments}
            else:
                answers.add(rule.module)
    return answers


def _place_name(rule: Rule, at: int) -> str:
    return f"{rule.family} #{rule.places[at] + 1}" if rule.family else f"{rule.module} #{at + 1}"


def _name(node: Node) -> str:
    if node.rule:
        return node.rule.module
    # A listed word may have been typed in another case.
    return node.lemma.lower() if node.module else node.lemma
