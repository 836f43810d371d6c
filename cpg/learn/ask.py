"""Which sentences are worth labelling next, for a user who has a grammar and few labels or none."""

import contextlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise
from random import Random
from typing import NamedTuple

from cpg.errors import CPGError, LimitError, UnsettledError
from cpg.example import Example
from cpg.grammar.analysis.generate import Generator
from cpg.grammar.grammar import Node
from cpg.learn.cases import Case
from cpg.model.model import Model
from cpg.model.questions import has_equal_arguments, probes
from cpg.programs.copy.kind import PASS, Copy, children_of

NEW_A_QUESTION = 2  # More new modules in one sentence leave more ways to share out its output.
FEW_QUESTIONS = 4
_SLACKS = (0, 0, 0, 0, 0, 0, 1, 1, 2, 2, 4, 8)

_Seen = dict[tuple[str, int], set[str]]  # What each child of each module has written.


class _Candidate(NamedTuple):
    sentence: str
    length: int
    unknown: set[Hashable]  # Modules with no program, and doubts between rivals by number.
    unconfirmed: set[Hashable]
    flaws: tuple[bool, bool]  # Equal arguments, and more than one parse.


def worth_labelling(
    model: Model, answers: Iterable[Example], pool: Iterable[Case] | None = None
) -> list[str]:
    """A few short sentences that between them use all that is open. Empty if nothing is.

    `model` is what the `answers` taught. The sentences come from the pool, or from the grammar.
    """
    answered = [Case(answer, model.parser) for answer in answers]
    seen: _Seen = defaultdict(set)
    for case in answered:
        for place, text in _arguments(model, case.nodes):
            seen[place].add(text)
    nested = {pair for case in answered for pair in _nested_operators(model, case)}
    known = {tuple(case.words) for case in answered}
    offered = _generated(model) if pool is None else pool
    cases = [case.as_read_by(model) for case in offered if tuple(case.words) not in known]
    candidates = [each for case in cases if (each := _candidate(model, case, seen, nested))]
    # Rivals multiply as constants are met, so they are settled before much more is asked.
    few = _has_constants(model) and any(each.unknown for each in candidates)
    chosen = _cover(candidates, NEW_A_QUESTION if _is_plain(model) and not model.undecided else 1)
    return chosen[: max(FEW_QUESTIONS, len(answered) // 4) if few else None]


def _has_constants(model: Model) -> bool:
    return isinstance(model.semantics, Copy) and model.semantics.constants


def _is_plain(model: Model) -> bool:
    """Whether, as in the paper, rules only copy and no word means more than one token."""
    return not _has_constants(model) or not any(
        isinstance(step, str)
        for module, program in model.programs.items()
        for step in program[module not in model.grammar.modules :]
    )


def _generated(model: Model) -> Iterator[Case]:
    generator, rng = Generator(model.grammar), Random(0)
    rules = list(filter(generator.usable, range(len(model.grammar.rules))))
    samples = [generator.sample(rng, rule, slack) for slack in _SLACKS for rule in rules]
    sentences = (" ".join(w) for _, w in [*samples, *probes(model), *probes(model, model.rivalled)])
    for sentence in dict.fromkeys(sentences):
        with contextlib.suppress(CPGError):  # A pattern that no sample word matches.
            yield Case(Example(sentence, ""), model.parser)


def _candidate(model: Model, case: Case, seen: _Seen, nested: set[Hashable]) -> _Candidate | None:
    unknown: set[Hashable] = set()
    unconfirmed: set[Hashable] = set()
    try:
        case.translation(model)
    except UnsettledError as error:
        modules = model.modules_of(case.derivation, case.words)
        doubts = [k for k, each in enumerate(model.rivals) if any(error.module in r for r in each)]
        unknown.update(doubts if doubts else [error.module], set(modules) - model.programs.keys())
    except LimitError:
        return None
    else:
        # A constant may be a child's output in disguise, until the child has written another.
        unconfirmed = {
            place
            for place, text in _arguments(model, case.nodes)
            if len(seen[place]) < 2 and text not in seen[place]
        }
        unconfirmed |= _nested_operators(model, case) - nested
    if not unknown and not unconfirmed:
        return None
    flaws = has_equal_arguments(case.nodes, case.words), case.parses > 1
    return _Candidate(case.example.input, len(case.words), unknown, unconfirmed, flaws)


def _nested_operators(model: Model, case: Case) -> set[Hashable]:
    """Pairs such as the `plus` and `times` of `e: e OP e`, which may have their own precedence."""
    if case.parses == 1 or not isinstance(model.semantics, Copy):
        return set()
    operators = sorted(
        (word.start, word.module)
        for node in case.nodes
        if any(child.type == node.type for child in node.children)
        for word in node.children
        if word.module and not word.children and word.type != node.type
    )
    return set(pairwise(module for _, module in operators))


def _arguments(model: Model, nodes: list[Node]) -> Iterator[tuple[tuple[str, int], str]]:
    """What each child writes, for the rules that reach the output and could hide a constant."""
    if not _has_constants(model):
        return
    texts = dict(zip(nodes, model.semantics.trace(model.grammar.unsplit, model.programs, nodes)))
    plain = _is_plain(model)
    reached = [nodes[-1]]
    for node in reached:
        if node.rule:
            used = children_of(model.programs.get(node.rule.module, PASS))
            reached += [child for at, child in enumerate(node.children) if at in used]
            for at, child in enumerate(node.children):
                # In a plain model it is enough that each rule has been seen.
                if plain or texts[child]:
                    yield (node.rule.module, at), "" if plain else texts[child]


def _cover(candidates: list[_Candidate], most_new: int) -> list[str]:
    """Greedily: doubts first, by the soundest sentence with the fewest words for what it adds."""
    chosen: list[str] = []
    covered: set[Hashable] = set()
    # To confirm a program is worth a question only once it has stopped changing.
    candidates = [each for each in candidates if each.unknown] or candidates

    def new(candidate: _Candidate) -> set[Hashable]:
        return (candidate.unknown or candidate.unconfirmed) - covered

    def rank(candidate: _Candidate) -> tuple[bool, bool, tuple[bool, bool], int, float]:
        count = len(new(candidate))
        useful = min(count, most_new) if candidate.unknown else count
        settles = all(isinstance(each, int) for each in new(candidate))
        return (
            not count,
            not settles,
            candidate.flaws,
            count - useful,
            candidate.length / max(useful, 1),
        )

    while candidates := [each for each in candidates if new(each)]:
        best = min(map(rank, candidates))
        for candidate in candidates:
            if rank(candidate) == best:
                chosen.append(candidate.sentence)
                covered |= new(candidate)
    return chosen
