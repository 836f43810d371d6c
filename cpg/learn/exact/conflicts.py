"""Wrong labels: the rows that cannot all be right, and the fewest to leave out."""

import itertools
from collections import Counter

from cpg.errors import LearningError
from cpg.learn.cases import MOST_PARSES, Case, contradictions
from cpg.learn.cover import min_cover
from cpg.learn.exact.consensus import Consensus, consensus
from cpg.learn.exact.learner import Exact
from cpg.learn.exact.parts import in_parts
from cpg.learn.exact.search import OutOfTime
from cpg.model.model import Model
from cpg.programs.copy.kind import Copy
from cpg.programs.semantics import Semantics
from cpg.programs.substitution.kind import Substitution

_SMALLER_TRIES = 100
_A_CROWD = 12  # Fewer rows cannot outvote one.
_STEPS_TO_PROVE = 50_000
_STEPS_TO_NARROW = 8000  # Once no model fits, a vote is quicker than a long proof of why.
_NO_CONSTANTS = (
    "Constants are off, so rules only copy and a word means at most one token. "
    "They are on with --grammar, or `constants = true` in the task."
)
_ADVICE = "Correct the rows or the grammar, or leave rows out with --allow-errors N."


def learn_despite(exact: Exact, cases: list[Case], allowed: int) -> tuple[Model, list[Case]]:
    """A model of all but at most `allowed` rows, and the rows left out."""
    conflicts = list(contradictions(cases))
    # Constants, and slots that wait, can excuse a wrong label in very many ways.
    roomy = not isinstance(exact.semantics, Copy) or exact.semantics.constants
    if roomy and len(cases) >= _A_CROWD:
        if model := in_parts(exact, cases):
            return model, []
        with exact.budget.at_most(_STEPS_TO_PROVE):
            if conflicts:
                return _by_proof(exact, cases, conflicts, allowed)
            if isinstance(learned := exact.learn(cases), Model):
                return learned, []
            with exact.budget.at_most(_STEPS_TO_NARROW):
                conflicts.append(_irreducible(exact, learned))
                return _by_proof(exact, cases, conflicts, allowed)
        if (found := consensus(exact, cases)) is not None:
            if len(found.outvoted) > allowed:
                raise _outvoted_error(found, allowed)
            return found.model, found.outvoted
    return _by_proof(exact, cases, conflicts, allowed)


def _by_proof(
    exact: Exact, cases: list[Case], conflicts: list[list[Case]], allowed: int
) -> tuple[Model, list[Case]]:
    """Each conflict must lose a row, so the fewest to leave out are a minimum cover of them."""
    found = _fewest(exact, cases, conflicts, allowed, None)
    if found is None:
        raise _conflict_error(exact, cases, conflicts, allowed)
    model, dropped = found
    # If another row could just as well be the wrong one, neither is believed.
    doubted = dict.fromkeys(dropped)
    for case in dropped:
        if other := _fewest(exact, cases, conflicts, len(dropped), case):
            doubted |= dict.fromkeys(other[1])
    if len(doubted) > len(dropped):
        if len(doubted) > allowed:
            rivals = [conflict for conflict in conflicts if doubted.keys() >= set(conflict)]
            error = _conflict_error(exact, cases, rivals or conflicts, 0)
            raise LearningError(f"{error}\nNothing shows which of them is wrong.", error.lines)
        learned = exact.learn([case for case in cases if case not in doubted])
        assert isinstance(learned, Model), "It fits fewer rows than a model that was found."
        model = learned
    return model, list(doubted)


def _fewest(
    exact: Exact, cases: list[Case], conflicts: list[list[Case]], allowed: int, keep: Case | None
) -> tuple[Model, list[Case]] | None:
    while True:
        rows: dict[Case, list[int]] = {}
        for number, conflict in enumerate(conflicts):
            if conflict == [keep] or not allowed:
                return None
            for case in conflict:
                if case is not keep:
                    rows.setdefault(case, []).append(number)
        candidates = list(rows)
        dropped = [candidates[k] for k in min_cover(list(rows.values())).chosen]
        if len(dropped) > allowed:
            return None
        learned = exact.learn([case for case in cases if case not in dropped])
        if isinstance(learned, Model):
            return learned, dropped
        conflicts.append(_irreducible(exact, learned))


def _irreducible(exact: Exact, cases: list[Case]) -> list[Case]:
    """Leave out ever smaller blocks, longest rows first, while the rest still conflict."""
    size = len(cases)
    while size > 1:
        size = (size + 1) // 2
        for end in range(len(cases), 0, -size):
            rest = cases[: max(0, end - size)] + cases[end:]
            if _conflicting(exact, rest):
                cases = rest
    return cases


def _conflicting(exact: Exact, cases: list[Case]) -> bool:
    """A few long rows can be far harder to search than many; those count as not shown to."""
    exact.budget.spend()
    with exact.budget.at_most(5000):
        return exact.fit(cases) is None
    return False


def _smallest(exact: Exact, cases: list[Case], conflict: list[Case]) -> list[Case]:
    """No row of the conflict is spare, but one of them may conflict with fewer other rows."""
    for size in range(len(conflict) - 1):
        for others in itertools.islice(itertools.combinations(cases, size), _SMALLER_TRIES):
            for case in conflict:
                if case not in others and _conflicting(exact, [*others, case]):
                    return [*others, case]
    return conflict


def _conflict_error(
    exact: Exact, cases: list[Case], conflicts: list[list[Case]], allowed: int
) -> LearningError:
    conflict = min(conflicts, key=len)
    if same_input := len(conflict) == 2 and conflict[0].words == conflict[1].words:
        lines = ["One input has two different outputs:"]
    else:
        conflict = _smallest(exact, cases, conflict)
        but = f" but {allowed}" if allowed else ""
        rows = "These rows cannot all be right" if conflict[1:] else "No program can give this row"
        lines = [f"No model fits every row{but}. {rows}:"]
    conflict = sorted(conflict, key=lambda case: case.example.line)
    lines += [f"  {case}" for case in conflict]
    if not same_input:
        lines.append(f"At stake: {'; '.join(_at_stake(exact, conflict)) or 'no rule'}")
    if any(case.parses > MOST_PARSES for case in conflict):
        lines.append(f"Only a row's best {MOST_PARSES} parses are tried; add priorities.")
    if not same_input and isinstance(exact.semantics, Copy) and not exact.semantics.constants:
        lines.append(_NO_CONSTANTS)
    lines.append(_ADVICE)
    return LearningError("\n".join(lines), tuple(case.example.line for case in conflict))


def _outvoted_error(found: Consensus, allowed: int) -> LearningError:
    model, but = found.model, f" but {allowed}" if allowed else ""
    lines = [f"No model was found for every row{but}. The other rows agree against these:"]
    at_stake: dict[str, None] = {}
    semantics = model.semantics
    for case in sorted(found.outvoted, key=lambda case: case.example.line):
        nodes = Case(case.example, model.parser).nodes
        programs = {**semantics.supplied(), **model.programs}
        texts = semantics.trace(model.grammar.unsplit, programs, nodes)
        lines += [f"  {case}", f"    The others give: {texts[-1][:200]}"]
        # The lowest rule or word whose output is not in the label, or else the highest.
        parts = [(n.module, text) for n, text in zip(nodes, texts) if n.module in model.programs]
        missing = [module for module, text in parts if not _is_in(semantics, text, case)]
        at_stake |= dict.fromkeys(map(str, missing[:1] or [module for module, _ in parts[-1:]]))
    lines += [f"At stake: {'; '.join(at_stake) or 'no rule'}", _ADVICE]
    return LearningError("\n".join(lines), tuple(sorted(c.example.line for c in found.outvoted)))


def _is_in(semantics: Semantics, text: str, case: Case) -> bool:
    """Whether the label has an output so far: the whole of it, or each term with no open slot."""
    if not isinstance(semantics, Substitution):
        return text in case.example.output
    terms = semantics.layout.split(text)
    return all(term in case.example.output or "y" in term.split() for term in terms)


def _at_stake(exact: Exact, conflict: list[Case]) -> list[str]:
    """The modules that most of the rows use and, of those, the ones that they disagree on."""
    blank = Model(exact.grammar, exact.semantics, {})
    uses = Counter(m for case in conflict for m in blank.modules_of(case.derivation, case.words))
    disputed: Counter[str] = Counter()
    try:
        models = [exact.fit([c for c in conflict if c is not left_out]) for left_out in conflict]
    except OutOfTime:
        models = []
    for one, other in itertools.combinations(filter(None, models), 2):
        shared = one.programs.keys() & other.programs.keys()
        disputed.update(m for m in shared if one.programs[m] != other.programs[m])
    rank = {m: (count, disputed[m] > 0) for m, count in uses.items()}
    return [module for module in rank if rank[module] == max(rank.values())]
