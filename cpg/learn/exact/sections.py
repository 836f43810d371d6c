"""The sections that labels may have, and the ways to divide a label into them.

Logical forms often write one sort of term first, such as the nouns, and may separate each sort in
its own way. A change of separator shows that a section has ended. Other ends have to be tried.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations_with_replacement, groupby, pairwise, permutations, product

from cpg.programs.substitution.program import Entry, Layout, Section

MOST_SECTIONS = 4
MOST_TERMS = 6  # That one word class writes.
_MOST_UNMARKED = 2  # Of the ends of sections that no change of separator shows.

Term = tuple[str, ...]  # Its tokens.
Division = list[list[Term]]  # The terms of each section.


def likely_sections(
    layout: Layout, labels: Sequence[str], given: Sequence[Entry]
) -> Iterator[tuple[Section, ...]]:
    """Yield the lists of sections to try, shortest first. Each has those of the given entries."""
    patterns = Counter(tuple(key for key, _ in groupby(layout.cut(each)[1])) for each in labels)
    uses = Counter(separator for pattern in patterns.elements() for separator in pattern)
    common = [separator for separator, _ in uses.most_common(MOST_SECTIONS)]
    orders = [order for size in range(len(common)) for order in permutations(common, size + 1)]
    orders += [pattern for pattern in patterns if 0 < len(pattern) <= MOST_SECTIONS]

    def labels_that_fit(order: tuple[str, ...]) -> int:
        return sum(count for pattern, count in patterns.items() if _is_within(pattern, order))

    marked = max(sorted(orders, key=len), key=labels_that_fit, default=(layout.separator,))
    needed = {section for entry in given for section in entry.sections}
    for more in range(min(_MOST_UNMARKED, MOST_SECTIONS - len(marked)) + 1):
        for doubled in combinations_with_replacement(range(len(marked)), more):
            separators = [marked[at] for at in sorted([*range(len(marked)), *doubled])]
            sections = tuple(Section(*each) for each in enumerate(separators, 1))
            if separators != [layout.separator] and needed.issubset(sections):
                yield sections


def with_two_sections_merged(
    entries: Mapping[str, Entry], sections: Sequence[Section]
) -> Iterator[dict[str, Entry]]:
    """Yield the entries again for each two neighbouring sections that have one separator."""
    for first, second in pairwise(sections):
        if first.separator == second.separator:
            yield {
                name: entry._replace(
                    sections=tuple(first if each == second else each for each in entry.sections)
                )
                for name, entry in entries.items()
            }


def _is_within(part: Sequence[str], whole: Sequence[str]) -> bool:
    remaining = iter(whole)
    return all(each in remaining for each in part)


def divisions(layout: Layout, label: str, sections: Sequence[Section]) -> Iterator[Division]:
    """Yield the terms of each section, in every way that agrees with the label's separators."""
    if not sections:
        yield [[tuple(layout.token.findall(t)) for t in label.split(layout.separator) if t]]
        return
    texts, separators = layout.cut(label)
    terms = [tuple(layout.token.findall(text)) for text in texts]
    # Each way is the index at which each section so far ends.
    ways = [[0]]
    for section in sections:
        ways = [
            [*ends, end]
            for ends in ways
            for end in _ends(ends[-1], section, separators, len(terms))
        ]
    for ends in ways:
        if ends[-1] == len(terms):
            yield [terms[start:end] for start, end in pairwise(ends)]


def _ends(start: int, section: Section, separators: list[str], terms: int) -> range:
    """Where a section may end. The last term has no separator, and so may be in any."""
    end = start
    while end < terms and separators[end : end + 1] in ([section.separator], []):
        end += 1
    return range(start, end + 1)


def beginnings(
    ways: Sequence[Division], sections: Sequence[Section]
) -> Iterator[tuple[tuple[Term, ...], tuple[Section, ...]]]:
    """Each list of terms that the next word could write, with their sections."""
    found: dict[tuple[tuple[Term, ...], tuple[Section, ...]], None] = {}
    for way in ways:
        for counts in product(*(range(min(len(terms), MOST_TERMS) + 1) for terms in way)):
            if sum(counts) <= MOST_TERMS:
                terms = tuple(term for own, count in zip(way, counts) for term in own[:count])
                places = tuple(s for s, count in zip(sections, counts) for _ in range(count))
                found[terms, places] = None
    return iter(found)
