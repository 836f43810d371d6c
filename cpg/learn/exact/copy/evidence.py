"""From a fit to programs that go no further than the examples give evidence for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from cpg.grammar.grammar import Grammar, Node
from cpg.grammar.patterns import Pattern
from cpg.learn.cases import Case
from cpg.learn.exact.copy.choices import Splits, Variant
from cpg.learn.exact.copy.classes import Contexts
from cpg.learn.exact.copy.costs import PIECE
from cpg.programs.copy.context import Context
from cpg.programs.copy.functions import FUNCTIONS, Stage, apply, compute, read_number
from cpg.programs.copy.program import (
    UNSEEN,
    Branch,
    Call,
    Choice,
    Computed,
    Condition,
    Program,
    Selector,
    Step,
    Template,
    children_of,
)

_RARE = 2  # Rows.
_LONG_WORD = 4  # Such a word is seldom a part of another by chance.


class Solved(NamedTuple):
    """An example, by the parse that reproduces it."""

    case: Case
    nodes: list[Node]
    variants: Mapping[Node, Variant]  # A node under a dropped child shows nothing, and has none.
    outputs: Mapping[Node, str | None]


@dataclass(eq=False)
class _Use:
    row: Solved
    node: Node


class Evidence:
    def __init__(
        self,
        grammar: Grammar,
        splits: Splits,
        templates: Mapping[Variant, Template],
        rows: list[Solved],
        trusting: bool,
    ) -> None:
        # A question that changes no program is as good as not asked.
        distinct = {(variant.scope, variant.group, each) for variant, each in templates.items()}
        counts = Counter((scope, group) for scope, group, _ in distinct)
        splits = {scope: splits[scope] for (scope, _), count in counts.items() if count > 1}

        def asked(variant: Variant) -> Variant:
            return variant if variant.scope in splits else variant._replace(answers=())

        templates = {asked(variant): template for variant, template in templates.items()}
        self._grammar, self._rows, self._templates = grammar, rows, templates
        self._uses: dict[tuple[str, Template | None], list[_Use]] = {}
        self._groups: dict[str, str] = {}
        support: dict[Variant, set[int]] = {variant: set() for variant in templates}
        for number, row in enumerate(rows):
            for node, variant in zip(row.variants, map(asked, row.variants.values())):
                self._groups[str(node.module)] = variant.group
                key = variant.group, templates.get(variant)
                self._uses.setdefault(key, []).append(_Use(row, node))
                support.setdefault(variant, set()).add(number)
        copied = {node.lemma for row in rows for node in row.nodes if node.module is None}
        self.contexts = Contexts(splits, templates, support, copied, trusting)
        self._splits = splits
        # The nodes whose program no other row has.
        self._own: dict[Node, Template] = {
            use.node: template
            for (_, template), uses in self._uses.items()
            if template and all(use.row is uses[0].row for use in uses)
            for use in uses
        }

    def programs(self) -> dict[str, Program]:
        modules = (node.module for row in self._rows for node in row.nodes if node.module)
        found: dict[str, Program] = dict.fromkeys(modules, UNSEEN)
        # With no empty output, it reads better to have single spaces between steps implied.
        tidy = all(output != "" for row in self._rows for output in row.outputs.values())
        plain = {v.group: t for v, t in self._templates.items() if v.scope not in self._splits}
        for module, group in self._groups.items():
            if group in plain:
                branches = [Branch((), plain[group])]
            else:
                branches = self.contexts.branches(group, module) if self._splits else []
            branches = [new for branch in branches for new in self._guarded(group, branch)]
            branches = [Branch(c, t and _spaced(t, tidy)) for c, t in branches]
            if len(branches) == 1 and not branches[0].conditions:
                found[module] = branches[0].template or UNSEEN
            else:
                found[module] = Choice(tuple(branches))
        return found | dict.fromkeys(self._confounded(), UNSEEN)

    def _confounded(self) -> Iterator[str]:
        """Where numbers are computed, one row cannot say how a new rule and word share a value."""
        steps = (step for template in self._templates.values() for step in template.steps)
        if all(isinstance(step, str) or _source(step) is not None for step in steps):
            return
        for row in self._rows:
            new = [node for node in row.nodes if node in self._own]
            words = [w for w in new if not w.rule and read_number(row.outputs[w] or "") is not None]
            for node in new:
                below = [word for word in words if node.start <= word.start < node.end]
                is_number = read_number(row.outputs[node] or "") is not None
                if below and is_number and node.rule and len(node.rule.body) > 1:
                    yield from (str(each.module) for each in [node, *below])

    def memorised(self) -> set[Case]:
        """A constant that is spelled like another word of its few rows may belong to that word."""
        found: set[Case] = set()
        for (_, template), uses in self._uses.items():
            rows = {use.row.case for use in uses}
            if template and len(rows) <= _RARE and self._repeats_word(template, uses):
                found |= rows
        return found

    def _repeats_word(self, template: Template, uses: list[_Use]) -> bool:
        if uses[0].row.variants[uses[0].node].scope in self._splits:
            return False
        text = " ".join(step for step in template.steps if isinstance(step, str))
        pieces = {piece.lower() for piece in PIECE.findall(text) if len(piece) > 1}
        shared = set.intersection(*map(_other_words, uses))
        return any(
            word in pieces or (len(word) >= _LONG_WORD and word in text.lower()) for word in shared
        )

    def _guarded(self, group: str, branch: Branch) -> list[Branch]:
        """A child that is not copied must have had two values. Until then only the one is known."""
        conditions, template = branch
        if template is None:
            return [branch]
        uses = self._uses[group, template]
        # A child that has always been empty could as well be dropped.
        copied = {
            child
            for child in map(_source, template.steps)
            if child is not None and any(use.row.outputs[use.node.children[child]] for use in uses)
        }
        limits = []
        for child in range(len(uses[0].node.children)):
            selector = Selector("child", child)
            if child not in copied and selector not in dict(conditions):
                values = {
                    use: Context([], use.row.case.words).answer(selector, use.node) for use in uses
                }
                if (
                    len({value for use, value in values.items() if self._shows_drop(use, child)})
                    < 2
                ):
                    limits.append(Condition(selector, tuple(sorted(set(values.values())))))
        steps = [self._kept_as_text(template, at, uses) for at in range(len(template.steps))]
        guarded = Branch((*conditions, *limits), template._replace(steps=tuple(steps)))
        return [guarded, Branch(conditions, None)] if limits and conditions else [guarded]

    def _shows_drop(self, use: _Use, child: int) -> bool:
        """False if a module that no other row has may have memorised what the child would write."""
        row, node = use.row, use.node.children[child]
        steps = (step for each in row.nodes if each in self._own for step in self._own[each].steps)
        own = [step for step in steps if isinstance(step, str)]
        inside = [each for each in row.nodes if node.start <= each.start and each.end <= node.end]
        if any(row.outputs[each] is None for each in inside):
            return not own
        return not any(
            str(row.outputs[each]) in text for each in inside if not each.rule for text in own
        )

    def _kept_as_text(self, template: Template, at: int, uses: list[_Use]) -> Step:
        """Between quotes, a quote or a backslash is refused until an example has one."""
        step = template.steps[at]
        child = _source(step)
        if child is None:
            return step
        calls = step.calls if isinstance(step, Computed) else ()
        quotes = {_quote_around(template, at, use) for use in uses} - {""}
        risky = set(quotes)
        names = {call.name for call in calls}
        if quotes or ("unquote" in names and "unescape" not in names):
            risky.add("\\")
        before = tuple(call for call in calls if FUNCTIONS[call.name].stage < Stage.ESCAPE)
        for use in uses:
            risky -= set(apply(before, use.row.outputs[use.node.children[child]] or "") or "")
        for call in calls:
            # After `unquote` alone, a backslash may still be an escape of the input.
            unsure = "\\" if "unquote" in names and "unescape" not in names else ""
            risky -= set(FUNCTIONS[call.name].escapes) - set(unsure)
        symbols = {use.node.children[child].type for use in uses}
        banned = "".join(sorted(c for c in risky if _may_be_copied(self._grammar, symbols, c)))
        if not banned:
            return step
        return Computed(child, (*before, Call("without", banned), *calls[len(before) :]))


def _other_words(use: _Use) -> set[str]:
    words = (node.lemma for node in use.row.nodes if not node.rule)
    return {word.lower() for word in words if word != use.node.lemma}


def _source(step: Step) -> int | None:
    """The child whose text the step copies, as it is or through functions."""
    source = step.source if isinstance(step, Computed) else step
    return source if isinstance(source, int) else None


def _quote_around(template: Template, at: int, use: _Use) -> str:
    """The quote that the template has open at this step, or that the label has around its text."""
    before = "".join(step for step in template.steps[:at] if isinstance(step, str))
    after = "".join(step for step in template.steps[at:] if isinstance(step, str))
    if quote := _open_quote(before, after):
        return quote
    step, outputs = template.steps[at], [use.row.outputs[child] for child in use.node.children]
    text = compute(step, outputs) if isinstance(step, Computed) else outputs[children_of(step)[0]]
    left, found, right = use.row.case.label.partition(text or "\0")
    if not found or found in right or use.node.children[children_of(step)[0]].rule:
        return ""
    return _open_quote(left, right)


def _open_quote(before: str, after: str) -> str:
    quote, escaped = "", False
    for character in before:
        if character in "'\"`" and not escaped and quote in ("", character):
            quote = "" if quote else character
        escaped = character == "\\" and not escaped
    return quote if quote in after else ""


def _may_be_copied(grammar: Grammar, symbols: Iterable[str], character: str) -> bool:
    """Whether a word that stands for itself could bring the character into one of these types."""
    todo = list(symbols)
    for symbol in todo:
        if symbol in grammar.terminal_index:
            terminal = grammar.terminals[grammar.terminal_index[symbol]]
            if any(character in (lemma or "") for lemma in terminal.words.values()):
                return True
            if terminal.pattern is not None and Pattern(terminal.pattern).may_hold(character):
                return True
        for index in grammar.rules_of.get(symbol, ()):
            todo += [child for child in grammar.rules[index].children if child not in todo]
    return False


def _spaced(template: Template, none_empty: bool) -> Template:
    """The same program as tokens, if it has a single space between every two steps."""
    if template.spaced or not (none_empty or len(template.steps) < 2):
        return template
    marked = "".join(step if isinstance(step, str) else "\0" for step in template.steps)
    tokens = marked.split(" ") if marked else []
    if marked.split() != tokens or any("\0" in token and token != "\0" for token in tokens):
        return template
    others = (step for step in template.steps if not isinstance(step, str))
    return Template(tuple(next(others) if token == "\0" else token for token in tokens))
