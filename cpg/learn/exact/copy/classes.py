"""From a module's variants to a choice: hidden classes, such as gender, and exceptions."""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping

from cpg.learn.exact.copy import costs
from cpg.learn.exact.copy.choices import FORM, Splits, Variant
from cpg.learn.exact.problem import ROW
from cpg.programs.copy.functions import read_number
from cpg.programs.copy.program import Branch, Condition, Selector, Template

_OTHER = "\0other"  # In place of an answer: any value that is not an exception.
_MOST_COLOURINGS = 2000
_RECURRING = 100  # In a vote, this outweighs the number of rows, and ROW outweighs this.

# What one answer is known to lead to, for each module and the answers to its other questions.
_Profile = dict[Hashable, Template]


class Contexts:
    """What the examples show about each question that was asked."""

    def __init__(
        self,
        splits: Splits,
        templates: Mapping[Variant, Template],
        rows: Mapping[Variant, set[int]],
        copied: set[str],
        trusting: bool,
    ) -> None:
        """An answer among the `copied` words is a value, of which there may be any number."""
        self._splits, self._rows, self._trusting = splits, rows, trusting
        self._seen = templates
        self.templates: dict[Variant, Template | None] = dict(templates)
        self.cost = 0
        self._exceptions: dict[Selector, list[str]] = {}
        for selector in dict.fromkeys(s for each in splits.values() for s in each if s != FORM):
            answers = {answer for _, answer, _ in self._asking(selector, templates)}
            self.cost += costs.SPLIT + len(answers)
            if answers - {""} <= copied:
                self._find_exceptions(selector, answers)
            else:
                self._check_support(selector)
                self._check_not_memorised(selector, copied)
                self._complete(selector)

    def branches(self, group: str, form: str) -> list[Branch]:
        """The choice for one form of a group of modules."""
        own: dict[tuple[tuple[Selector, str], ...], Template | None] = {}
        for variant, template in self.templates.items():
            asked = dict(zip(self._splits.get(variant.scope, ()), variant.answers))
            if variant.group == group and asked.pop(FORM, form) == form:
                own[tuple(asked.items())] = template
        # What a module does with an exception is not known until an example shows it.
        for key in list(own):
            options = [
                [(s, each) for each in [*self._exceptions[s], a]] if a == _OTHER else [(s, a)]
                for s, a in key
            ]
            for combination in itertools.product(*options):
                own.setdefault(combination, None)
        merged: dict[tuple[Hashable, ...], Branch] = {}
        for key in sorted(own, key=lambda key: ([a == _OTHER for _, a in key].count(True), key)):
            conditions = [Condition(s, (answer,)) for s, answer in key if answer != _OTHER]
            alike = (*conditions[:-1], *[each.selector for each in conditions[-1:]], own[key])
            if alike in merged:
                last = merged[alike].conditions[-1]
                conditions[-1] = last._replace(answers=last.answers + conditions[-1].answers)
            merged[alike] = Branch(tuple(conditions), own[key])
        return list(merged.values())

    def _asking(
        self, selector: Selector, templates: Mapping[Variant, Template | None]
    ) -> Iterator[tuple[Variant, str, Variant]]:
        """Each variant that asks this, its answer, and the variant with that answer blanked."""
        for variant in list(templates):
            if selector in (asked := self._splits.get(variant.scope, ())):
                answer = variant.answers[asked.index(selector)]
                yield variant, answer, self._answered(variant, selector, _OTHER)

    def _answered(self, variant: Variant, selector: Selector, answer: str) -> Variant:
        asked = self._splits[variant.scope]
        answers = [answer if s == selector else a for s, a in zip(asked, variant.answers)]
        return variant._replace(answers=tuple(answers))

    def _unusual(self, selector: Selector) -> list[tuple[Variant, str, Variant]]:
        """The variants whose template is not the one that most answers of their module have."""
        asking = list(self._asking(selector, self._seen))
        # A value that comes back with many modules, as 1 does with plurals, is the special one.
        recurring = Counter(answer for _, answer, _ in asking)
        votes: dict[Variant, Counter[Template]] = {}
        for variant, answer, blank in asking:
            weight = ROW - _RECURRING * recurring[answer] + len(self._rows[variant])
            votes.setdefault(blank, Counter())[self._seen[variant]] += weight
        return [
            each for each in asking if self._seen[each[0]] != votes[each[2]].most_common(1)[0][0]
        ]

    def _check_support(self, selector: Selector) -> None:
        """Mistakes in labels do not repeat, so most variation must be in two rows."""
        varying = {blank for _, _, blank in self._unusual(selector)}
        asking = [each for each in self._asking(selector, self._seen) if each[2] in varying]
        rows: dict[Hashable, set[int]] = {}
        for variant, answer, blank in asking:
            for key in answer, (blank, self._seen[variant]):
                rows.setdefault(key, set()).update(self._rows[variant])
        lone = [
            variant
            for variant, answer, blank in asking
            if len(rows[answer]) == len(rows[blank, self._seen[variant]]) == 1
        ]
        if 2 * len(lone) >= len(self._unusual(selector)):
            self.cost += costs.UNSUPPORTED

    def _check_not_memorised(self, selector: Selector, copied: set[str]) -> None:
        """A form of a word does not spell out a value from its only row's sentence."""
        for variant, _, _ in self._asking(selector, self._seen):
            text = " ".join(step for step in self._seen[variant].steps if isinstance(step, str))
            values = {piece for piece in costs.PIECE.findall(text) if len(piece) > 1} & copied
            if values and len(self._rows[variant]) == 1:
                self.cost += costs.UNSUPPORTED

    def _find_exceptions(self, selector: Selector, answers: set[str]) -> None:
        rows: dict[str, set[int]] = {}
        for variant, answer, _ in self._unusual(selector):
            rows.setdefault(answer, set()).update(self._rows[variant])
        if len(answers) - len(rows) <= max(1, len(rows)):
            # No template is usual, so this is a table of values, and the others are not known.
            self._check_support(selector)
            return
        numbers = sorted(filter(str.isdecimal, answers), key=lambda a: read_number(a) or 0)
        lone = []
        for answer in rows:
            own = [v for v, a, _ in self._asking(selector, self._seen) if a == answer]
            rest = [v for v in own if self._seen[v] not in self._usual_templates(selector, v, rows)]
            if len(set().union(*(self._rows[v] for v in rest))) < 2:
                lone.append(answer)
        # One row can show an exception only at the end of a range, and a second must confirm it.
        most = 1 if self._trusting else 0
        if len(lone) > most or not set(lone) <= {*numbers[:1], *numbers[-1:]}:
            self.cost += costs.UNSUPPORTED
        # What is usual needs two rows as well, or it could be the mistake.
        varying = {blank for _, _, blank in self._unusual(selector)}
        usual = [
            v for v, a, b in self._asking(selector, self._seen) if b in varying and a not in rows
        ]
        if len(set().union(*(self._rows[variant] for variant in usual))) < 2:
            self.cost += costs.UNSUPPORTED
        self._exceptions[selector] = sorted(rows)
        for variant, answer, blank in self._asking(selector, self.templates):
            if answer in lone:
                self.templates[variant] = None
            elif answer not in rows:
                self.templates[blank] = self.templates.pop(variant)

    def _usual_templates(
        self, selector: Selector, variant: Variant, exceptions: Mapping[str, object]
    ) -> set[Template]:
        blank = self._answered(variant, selector, _OTHER)
        asking = self._asking(selector, self._seen)
        return {self._seen[v] for v, a, other in asking if other == blank and a not in exceptions}

    def _complete(self, selector: Selector) -> None:
        """Answers that behave alike form a class, so what one shows holds for the others."""
        profiles: dict[str, _Profile] = {}
        for variant, answer, blank in self._asking(selector, self.templates):
            if template := self.templates[variant]:
                profiles.setdefault(answer, {})[blank] = template
        for answer, profile in completed(profiles).items():
            for key, template in profile.items():
                assert isinstance(key, Variant)
                self.templates.setdefault(self._answered(key, selector, answer), template)


def completed(profiles: dict[str, _Profile]) -> dict[str, _Profile]:
    """Each profile, with what it has in every division into the fewest consistent classes."""
    largest: list[_Profile] = []
    for profile in sorted(profiles.values(), key=len, reverse=True):
        if not any(profile.items() <= other.items() for other in largest):
            largest.append(profile)
    colourings: list[list[_Profile]] = []
    for count in range(1, len(largest) + 1):
        if colourings := _colourings(largest, count):
            break
    if not 0 < len(colourings) <= _MOST_COLOURINGS:
        return profiles
    found = {}
    for answer, profile in profiles.items():
        fitting = [c | profile for classes in colourings for c in classes if _agree(c, profile)]
        found[answer] = {k: v for k, v in fitting[0].items() if all(c.get(k) == v for c in fitting)}
    return found


def _colourings(profiles: list[_Profile], count: int) -> list[list[_Profile]]:
    partial: list[list[_Profile]] = [[]]
    for profile in profiles:
        grown = []
        for classes in partial:
            for at, own in enumerate(classes):
                if _agree(own, profile):
                    grown.append([*classes[:at], own | profile, *classes[at + 1 :]])
            if len(classes) < count:
                grown.append([*classes, profile])
        partial = list(
            {frozenset(frozenset(c.items()) for c in each): each for each in grown}.values()
        )
        if len(partial) > _MOST_COLOURINGS:
            break
    return partial


def _agree(one: _Profile, other: _Profile) -> bool:
    return all(one.get(key, template) == template for key, template in other.items())
