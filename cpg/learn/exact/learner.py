"""The exact learner: the simplest models that reproduce every example."""

import contextlib
import itertools
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from cpg.errors import CPGError, LimitError
from cpg.example import Example
from cpg.grammar.grammar import Grammar
from cpg.learn.cases import FEW_PARSES, Case, simplest_first
from cpg.learn.exact.copy_search import search_copy
from cpg.learn.exact.dictionary_search import search_dictionary
from cpg.learn.exact.search import Budget, Fits, Learned, merge
from cpg.learn.exact.substitution_search import search_slots
from cpg.learn.weights import choose_parses, reproduces_by_some_parse
from cpg.model.model import MOST_RIVALS, Model
from cpg.model.questions import probes
from cpg.programs.copy.kind import Copy
from cpg.programs.semantics import Programs, Semantics, Untaught
from cpg.programs.substitution.kind import Substitution

FEW = 100  # Up to this many examples are searched all at once.
EXAMPLES_A_MODULE = 6


@dataclass
class Exact:
    grammar: Grammar
    semantics: Semantics
    budget: Budget
    frozen: Programs = field(default_factory=dict)

    def learn(self, cases: list[Case]) -> Model | list[Case]:
        """A model of all the cases, or some of them that no model fits.

        The search sees a few, and then those that its answer gets wrong or leaves open.
        """
        plain = [case for case in cases if case.parses <= FEW_PARSES] or cases[:FEW_PARSES]
        active = plain if len(plain) <= FEW else self._sample(plain)
        while model := self.fit(active):
            model, _ = choose_parses(model, cases)
            seen = set(active)
            doubtful = (case for case in cases if case not in seen and not _explains(model, case))
            more = list(itertools.islice(doubtful, max(10, len(active) // 4)))
            if not more:
                # Ambiguous rows are kept too, or a resumed model would lose its weights.
                ambiguous = [case for case in cases if case.parses > 1 and case not in seen]
                examples = shortest_examples(active + ambiguous[:FEW])
                return _without_equivalent_rivals(replace(model, examples=examples))
            active = simplest_first(active + more)
        return active

    def learn_within(self, cases: list[Case], steps: int) -> Model | None:
        """None if no model fits, or if the search needs more steps."""
        with self.budget.at_most(steps):
            learned = self.learn(simplest_first(cases))
            return learned if isinstance(learned, Model) else None
        return None

    def fit(self, cases: list[Case]) -> Model | None:
        semantics, fits = self.semantics, None
        if isinstance(semantics, Substitution):
            fits = self._substitution(semantics, cases)
        elif isinstance(semantics, Copy):
            found = search_copy(self.grammar, semantics, cases, self.frozen, self.budget)
            semantics, fits = found or (semantics, None)
        return self._model(semantics, fits, cases) if fits else None

    def _sample(self, cases: list[Case]) -> list[Case]:
        uses: Counter[str | None] = Counter()
        shapes: Counter[tuple[int, ...]] = Counter()
        # A frozen substitution program may yet meet new slots.
        known = {None, *(self.frozen if isinstance(self.semantics, Copy) else ())}
        sample = []
        for case in cases:
            shapes[case.derivation] += 1
            if shapes[case.derivation] <= EXAMPLES_A_MODULE or isinstance(self.semantics, Copy):
                nodes = self.grammar.nodes(case.derivation, case.words)
                modules = set(map(self.semantics.module, nodes)).difference(known)
                if any(uses[module] < EXAMPLES_A_MODULE for module in modules):
                    uses.update(modules)
                    sample.append(case)
        return sample or cases[:1]

    def _substitution(self, semantics: Substitution, cases: list[Case]) -> Fits | None:
        known = {**semantics.supplied(), **self.frozen}
        if semantics.dictionary is not None:
            return search_slots(self.grammar, semantics, cases, known, self.budget)
        dictionaries = search_dictionary(semantics, cases, known, self.budget)
        if dictionaries is None:
            return None
        candidates = list(itertools.islice(dictionaries.each(), MOST_RIVALS + 1))
        if dictionaries.undecided or len(candidates) > MOST_RIVALS:
            return Fits(
                undecided={key for each in candidates for key in each} | dictionaries.undecided
            )
        ties = []
        for entries in candidates:
            if fits := search_slots(self.grammar, semantics, cases, known | entries, self.budget):
                fits.agreed.update(entries)
                ties.append(fits)
        return merge(ties) if ties else None

    def _model(self, semantics: Semantics, fits: Fits, cases: list[Case]) -> Model:
        undecided = frozenset(key if isinstance(key, str) else key[0] for key in fits.undecided)

        def by_module(learned: Learned) -> dict[str, Any]:
            programs = dict(self.frozen)
            for key, value in learned.items():
                if isinstance(key, str):
                    programs[key] = value
                else:
                    programs[key[0]] = {**programs.get(key[0], {}), key[1]: value}
            return {module: p for module, p in programs.items() if module not in undecided}

        def with_pick(doubt: list[Learned] | None, pick: Learned) -> dict[str, Any]:
            others = [other[0] for other in fits.doubts if other is not doubt]
            return by_module(
                fits.agreed | {k: v for each in others for k, v in each.items()} | pick
            )

        programs = with_pick(None, {})
        rivals = []
        for doubt in fits.doubts:
            changes = [
                {m: other.get(m) for m in programs | other if other.get(m) != programs.get(m)}
                for other in (with_pick(doubt, pick) for pick in doubt[1:])
            ]
            rivals += [tuple(filter(None, changes))] * any(changes)
        if isinstance(semantics, Substitution):  # A module may be seen and have no slot to fill.
            seen = {semantics.module(n) for case in cases for n in case.trees[0] if n.rule}
            programs = {m: {} for m in self.grammar.modules if m in seen - undecided} | programs
        order = {module: k for k, module in enumerate(self.grammar.modules)}
        programs = dict(
            sorted(programs.items(), key=lambda item: (order.get(item[0], -1), item[0]))
        )
        examples = shortest_examples(cases)
        return Model(self.grammar, semantics, programs, tuple(rivals), undecided, {}, examples)


def shortest_examples(cases: list[Case]) -> tuple[Example, ...]:
    return tuple(case.example for case in sorted(cases, key=lambda case: len(case.words)))


def translates(model: Model, case: Case) -> bool:
    try:
        return case.matches(case.translation(model))
    except CPGError:
        return False


def _explains(model: Model, case: Case) -> bool:
    """Whether the programs account for the case, even if the weights prefer another parse."""
    return translates(model, case) or (
        case.parses > 1 and not model.rivals and reproduces_by_some_parse(model, case)
    )


def _without_equivalent_rivals(model: Model) -> Model:
    """A constant can often move between a rule and its child, and change no translation."""
    if not model.rivals:
        return model
    sentences = []
    for derivation, words in itertools.chain(probes(model, model.rivalled), probes(model)):
        # The examples may have only one word that matches a pattern, and equal words hide an order.
        classes = [model.grammar.terminals[~step] for step in derivation if step < 0]
        numbered = [f"{w}{k}" if not c.words else w for k, (w, c) in enumerate(zip(words, classes))]
        sentence = derivation, numbered
        with contextlib.suppress(Untaught, LimitError):
            sentences.append((sentence, model.run(*sentence)))

    def differs(doubt: int, pick: int) -> bool:
        translate = model.rival(((doubt, pick),))
        try:
            return any(translate(*sentence) != output for sentence, output in sentences)
        except (Untaught, LimitError):
            return True

    rivals = [
        tuple(rival for pick, rival in enumerate(each) if not sentences or differs(doubt, pick))
        for doubt, each in enumerate(model.rivals)
    ]
    return replace(model, rivals=tuple(filter(None, rivals)))
