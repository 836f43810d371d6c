"""Leave out the trees that are more likely mistakes than examples of general rules."""

from collections import Counter

from cpg.learn.induce.clock import Clock
from cpg.learn.induce.rows import Row
from cpg.learn.induce.trees.parses import Sentences
from cpg.learn.induce.trees.rules import Analysis

_MOST = 0.75
_RARE = 4  # Rows with a rule.
_FEW_ROWS = 0.02  # Of all rows.


def drop_outliers(analyses: list[Analysis], clock: Clock) -> list[Analysis]:
    return _drop_misleading(drop_singletons(analyses), clock)


def drop_singletons(analyses: list[Analysis]) -> list[Analysis]:
    """A rule that only one row has may be a mistake in that row."""
    while True:
        rows = Counter(rule for analysis in analyses for rule in analysis.rules)
        kept = [each for each in analyses if all(rows[rule] > 1 for rule in each.rules)]
        if len(kept) == len(analyses):
            return kept
        analyses = kept


def drop_doubtful(analyses: list[Analysis]) -> list[Analysis]:
    """Without the rows of rare rules, and of those that have the words of a commoner one."""
    rows = Counter(rule.whole for analysis in analyses for rule in analysis.rules)
    commonest = {rule.pattern: rule for rule, _ in reversed(rows.most_common())}
    sure = {
        rule
        for rule, count in rows.items()
        if count > max(_RARE, _FEW_ROWS * len(analyses))
        and (rule == commonest[rule.pattern] or not any(rule.pattern))
    }
    return [each for each in analyses if all(rule.whole in sure for rule in each.rules)]


def drop_word_tables(analyses: list[Analysis], rows: list[Row]) -> list[Analysis]:
    """A rule for sentences of one word alone is no general rule if many of those defy it."""
    sentences = [each for each in analyses if len(each.row.words) > 1]
    if len(analyses) - len(sentences) >= _MOST * sum(len(row.words) == 1 for row in rows):
        return analyses
    used = {rule for analysis in sentences for rule in analysis.rules}
    return [each for each in analyses if used.issuperset(each.rules)]


def _drop_misleading(analyses: list[Analysis], clock: Clock) -> list[Analysis]:
    """Leave out a few rows if what only they show gives more rows than that a second parse."""
    sentences = Sentences(analyses)
    rows = Counter(filling for each in analyses for filling in dict.fromkeys(each.fillings))
    dropped = set()
    for filling in sorted(rows, key=rows.__getitem__):
        if not sentences.ambiguous or rows[filling] > max(2, _FEW_ROWS * len(analyses)):
            break
        clock.check()
        slot, filler = filling
        doubtful = [row for row in sentences.rows_with([filling]) if sentences.parses[row] > 1]
        del sentences.accepts[slot][filler]
        after = {row: sentences.count(row) for row in doubtful}
        if sum(count == 1 for count in after.values()) > 2 * rows[filling]:
            dropped.add(filling)
            for row, count in after.items():
                sentences.parses[row] = count
        else:
            sentences.accepts[slot][filler] = None
    return [each for each in analyses if dropped.isdisjoint(each.fillings)]
