"""Which sentences are worth labelling next, for a user who has a grammar and few labels or none."""

import re
from collections.abc import Hashable, Iterable, Iterator
from random import Random

from cpg.example import Example
from cpg.grammar.analysis.generate import Generator
from cpg.learn.cases import Case
from cpg.model.model import Model
from cpg.model.questions import Gap, Refusal

_NEW_A_QUESTION = 2  # More new modules in one sentence leave more ways to share out its output.
_FEW_QUESTIONS = 6  # An answer often settles more than it was asked, so few are asked at a time.
_SLACKS = (0, 0, 0, 0, 0, 0, 1, 1, 2, 2, 4, 8)
_NUMERAL = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")

_Place = tuple[str, int]  # A module, and one of its children.


def worth_labelling(
    model: Model, answers: Iterable[Example], pool: Iterable[Case] | None = None
) -> list[str]:
    """A few short sentences that between them use what is open. Empty if nothing is.

    `model` is what the `answers` taught. The sentences come from the pool, or from the grammar.
    """
    answered = [Case(answer, model.parser) for answer in answers]
    known = {tuple(case.words) for case in answered}
    if pool is None:
        cases, refusals = [], _generated(model)
    else:
        cases = [case for case in pool if tuple(case.words) not in known]
        refusals = list(filter(None, (model.examiner.refusal(c.example.input) for c in cases)))
    # No answer can fill a gap in a given program.
    refusals = [r for r in refusals if model.given.isdisjoint(module for module, _ in r.reasons)]
    # Once rivals appear, it is plain that a sentence with two new things does not settle them.
    most_new = 1 if model.rivals or model.undecided else _NEW_A_QUESTION
    chosen = _cover(refusals, most_new, max(_FEW_QUESTIONS, len(answered) // 2))
    return chosen or _extremes(model, answered, cases)


def _generated(model: Model) -> list[Refusal]:
    """The model's own questions, and sentences that may have more than one new thing in them."""
    examiner = model.examiner
    if not examiner.refusals:
        return []
    generator, rng = Generator(model.grammar, examiner.prober.seen), Random(0)
    rules = list(filter(generator.usable, range(len(model.grammar.rules))))
    samples = (generator.sample(rng, rule, slack)[1] for slack in _SLACKS for rule in rules)
    others = map(examiner.refusal_of_words, map(list, dict.fromkeys(map(tuple, samples))))
    return [*examiner.refusals, *filter(None, others)]


def _cover(refusals: list[Refusal], most_new: int, most: int) -> list[str]:
    """Greedily, the soundest sentence with the fewest words for the gaps that it adds."""
    chosen: list[str] = []
    covered: set[Gap] = set()

    def rank(refusal: Refusal) -> tuple[float, ...]:
        count = len(refusal.reasons.keys() - covered)
        useful = min(count, most_new)
        words = refusal.length / useful
        flaws = refusal.equal_arguments, count - useful, refusal.ambiguous
        return *flaws, words, -useful, refusal.new_words

    while len(chosen) < most and (refusals := [r for r in refusals if r.reasons.keys() - covered]):
        best = min(refusals, key=rank)
        chosen.append(best.sentence)
        covered.update(best.reasons)
    return chosen


def computes_with_numbers(model: Model) -> bool:
    """Such a program may have an exception, as at 12 o'clock, of which no example gives a hint."""
    cases = (Case(example, model.parser) for example in model.parsed_examples)
    return any(any(_numbers(model, case)) for case in cases)


def _numbers(model: Model, case: Case) -> Iterator[tuple[_Place, str]]:
    """Yield each number of the sentence that a program which computes is given."""
    for node in case.nodes:
        program = model.programs.get(node.module or "")
        if node.module and program is not None and model.semantics.computes(program):
            for at, child in enumerate(node.children):
                text = " ".join(case.words[child.start : child.end])
                if _NUMERAL.fullmatch(text):
                    yield (node.module, at), text


def _extremes(model: Model, answered: list[Case], pool: list[Case]) -> list[str]:
    """Sentences with the least and the greatest number at each place, and with each length."""
    if not computes_with_numbers(model):
        return []
    numbers = {case: list(_numbers(model, case)) for case in [*answered, *pool]}
    values: dict[_Place, list[float]] = {}
    for place, text in (each for own in numbers.values() for each in own):
        values.setdefault(place, []).append(float(text))
    ends = {place: (min(own), max(own)) for place, own in values.items()}

    def traits(case: Case) -> set[Hashable]:
        found: set[Hashable] = set()
        for place, text in numbers[case]:
            found.add((place, re.sub(r"(?<=[0-9.])0|[1-9]", "9", text)))
            if float(text) in ends[place]:
                found.add((place, float(text)))
        return found

    seen = set().union(*map(traits, answered))
    candidates, chosen = {case: traits(case) for case in pool}, []
    while candidates := {case: own - seen for case, own in candidates.items() if own - seen}:
        # One new trait at a time, so that an answer that surprises shows its cause.
        best = min(candidates, key=lambda case: (len(candidates[case]), len(case.words)))
        chosen.append(best.example.input)
        seen |= candidates[best]
    return chosen[:_FEW_QUESTIONS]
