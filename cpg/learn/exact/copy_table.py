"""Examples as the copy search reads them, with modules, links and tokens numbered."""

from collections.abc import Callable
from typing import Any, NamedTuple

from cpg.grammar.grammar import Node
from cpg.learn.cases import FEW_PARSES, Case
from cpg.learn.exact.debts import Outline, Tally
from cpg.learn.exact.lookahead import Tree
from cpg.learn.exact.search import Run, scope_of
from cpg.programs.copy.kind import Copy
from cpg.programs.semantics import Programs

END = None  # The last step of a finished program.


class Space(NamedTuple):
    """A family of models. In the paper's, which is finite, every model that fits is kept."""

    style: Copy
    tokens: Callable[[str], list[str]]
    constants: bool = True
    empty_words: bool = True
    drops: bool = True
    units: frozenset[str] = frozenset()  # The unit rules that may do more than pass a child on.


class Need(NamedTuple):
    name: str
    module: int
    links: tuple[int, ...]  # One for each child.
    link: int = -1  # Whether this link's child is used at all; if -1, the module's next step.


class Table:
    """A run's state is its target, the links that it has, its position in the target, and a linked
    stack of frames: a tree, its next step, where its output began, its children known to write
    nothing, and the frame above.
    """

    def __init__(self, space: Space, cases: list[Case], frozen: Programs) -> None:
        self.space, self._frozen = space, frozen
        self._numbers: dict[object, int] = {}
        self._tokens: dict[str, int] = {}
        self.modules: list[Need] = []
        self.links: list[Need] = []
        self.programs: list[list[Any]] = []  # Empty for those that are to be learned.
        self.outlines: list[Outline] = []
        self.tallies: list[Tally] = []  # Only of the examples that have one parse.
        self.targets: list[tuple[int, list[Tree], str]] = []  # Each with its modules and trees.
        self.runs = [self._add(case) for case in cases]

    def token(self, token: str) -> int:
        return self._tokens.setdefault(token, len(self._tokens))

    def constants(self, steps: list[Any]) -> list[int]:
        return [self.token(step) for step in steps if type(step) is str]

    def token_set(self, steps: list[Any]) -> int:
        return sum(1 << token for token in set(self.constants(steps)))

    def letter(self, token: str) -> str:
        """One character for a token, so that outputs can be searched as strings."""
        return chr(1 + self.token(token))

    def _add(self, case: Case) -> list[Run]:
        target = self.space.tokens(case.example.output)
        roots = [self._tree(nodes) for nodes in case.trees]
        runs, modules, tallies = zip(*(self._run(root, target) for root in roots))
        if len(roots) <= FEW_PARSES:
            self.outlines.append(Outline(self.token_set(target), list(modules)))
            self.targets.append((scope_of(runs), roots, "".join(map(self.letter, target))))
        if len(roots) == 1:
            self.tallies += tallies
        return list(runs)

    def _run(self, root: Tree, target: list[str]) -> tuple[Run, dict[int, int], Tally]:
        scope = 0
        modules: dict[int, int] = {}
        pending: dict[tuple[int, int], None] = {}
        queue, tally = [(root, 0)], [(root[0], 0, 0)]
        for at, ((number, children), links) in enumerate(queue):
            scope |= 1 << number
            modules[links] = modules.get(links, 0) | 1 << number
            for link, child in zip(self.modules[number].links, children):
                pending[link, links] = None
                tally.append((child[0], len(queue) - at, link))
                queue.append((child, links | 1 << link))
        run = Run(scope, (target, tuple(pending), 0, (root, 0, 0, 0, None)))
        return run, modules, Tally(self.constants(target), tally)

    def _tree(self, nodes: list[Node]) -> Tree:
        trees: dict[Node, Tree] = {}
        for node in nodes:
            children = tuple(trees[child] for child in node.children)
            module = node.module
            if module is None:
                trees[node] = self._number((node.lemma,), 0, (node.lemma,)), ()
            elif (
                self.space.style.module(node)
                or module in self.space.units
                or module in self._frozen
            ):
                number = self._number(module, len(children), self._frozen.get(module))
                trees[node] = number, children
            else:
                trees[node] = children[0]
        return trees[nodes[-1]]

    def _number(self, key: object, arity: int, program: tuple[Any, ...] | None) -> int:
        if key not in self._numbers:
            number = self._numbers[key] = len(self.modules)
            need = Need(str(key), number, tuple(range(len(self.links), len(self.links) + arity)))
            self.modules.append(need)
            self.links += [need._replace(link=link) for link in need.links]
            cut = (self.space.tokens(s) if type(s) is str else [s] for s in program or ())
            steps = [step for some in cut for step in some]
            self.programs.append([] if program is None else [*steps, END])
        return self._numbers[key]
