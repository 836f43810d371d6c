"""Everyday jobs as a new user meets them: the first try, `ask`, and wrong labels."""

import itertools
import multiprocessing
import re
from collections import Counter
from random import Random
from unittest import mock

import computing_jobs
import more_jobs
from learning import interview, outcomes
from num2words import num2words
from synthetic import SEED, synthetic
from timing import JOBS, timed

import cpg_data
from cpg import Copy, Example, LearningError, Parser, learn, load_grammar, parse_grammar
from cpg.learn.cases import Case
from cpg.learn.exact.copy.problem import CopyProblem
from cpg_data.io.read import read_examples
from cpg_data.tasks.task import BUILT_IN

WRITTEN = more_jobs.JOBS | computing_jobs.JOBS
COMPUTING = {"cron", "number-words", "spanish", *computing_jobs.JOBS}
NUMBER_LANGUAGES = {"en": "English", "fr": "French", "es": "Spanish", "ru": "Russian"}
MOST_ASKED, MOST_NUMBERS = 30, 80


def measure():
    yield from (job(folder.name) for folder in sorted(JOBS.iterdir()))
    yield from map(job, WRITTEN)
    yield from map(number_names, NUMBER_LANGUAGES)
    yield from (misspelt_labels(), noisy_rows(), large_lexicon(), price_of_computing())
    yield from growth()


def pairs(path):
    return [row[:2] for row in read_examples(path)]


def _row(name, seconds, target, met):
    return {"name": name, "seconds": seconds, "target": target, "met": met}


def _counts(found):
    return f"{found['right']:,} right, {found['refused']:,} refused, {found['wrong']:,} wrong"


def asked(grammar, first, pool):
    """The model after all that `ask` picks from the pool is answered, and the answers."""
    parser = Parser(grammar)
    cases = [Case(Example(sentence, ""), parser) for sentence, _ in pool]
    return interview(grammar, Copy(), dict(pool).get, cases, first)


def opened(name):
    """A job's grammar, its first examples, and 400 other rows."""
    if name not in WRITTEN:
        train, test = (pairs(JOBS / name / file) for file in ("train.tsv", "test.tsv"))
        return load_grammar(JOBS / name / "grammar.lark"), train, test
    own, rng = WRITTEN[name], Random(0)
    drawn = dict.fromkeys(own.draw(rng) for _ in range(3000))
    test = [row for row in drawn if row not in own.rows][:400]
    return parse_grammar(own.grammar + more_jobs.COMMON), own.rows, test


def job(name):
    """`ask` picks from the test sentences, as a user's would from the sentences to translate."""
    grammar, train, test = opened(name)
    most = 5 if name in COMPUTING else 2
    model, seconds = timed(learn, grammar, train)
    first = outcomes(model, test)
    # No example of cron shows what happens at 12 o'clock, or to a leading zero.
    shown = [row for row in test if name != "cron" or not re.search(r"at 12|:0", row[0])]
    is_safe = not outcomes(model, shown)["wrong"]
    model, answers = asked(grammar, train, test)
    right, more = outcomes(model, test)["right"], len(answers) - len(train)
    return _row(
        f"{name}, {len(train)} examples: {_counts(first)}; {right} right after {more} more",
        seconds,
        f"{most} s, none wrong, all after {MOST_ASKED}",
        seconds <= most and is_safe and right == len(test) and more <= MOST_ASKED,
    )


def _digit(rng, zeros):
    digit = rng.randint(1, 9)
    return 0 if rng.random() < zeros else digit


def numbers(rng, count):
    """Of each length up to nine digits, with zeros more often than chance would have them."""
    found = set()
    while len(found) < count:
        zeros = rng.choice([0, 0.3, 0.6])
        digits = [_digit(rng, zeros) for _ in range(rng.randint(1, 9))]
        found |= {int("".join(map(str, digits)))} - {0}
    return sorted(found)


def number_names(language):
    """The examples are 1 to 20, the tens and the hundreds, and then what `ask` picks."""
    grammar = load_grammar(JOBS.parent / "number-names" / f"{language}.lark")

    def named(values):
        return [(num2words(value, lang=language), str(value)) for value in values]

    first = named([*range(1, 20), *range(20, 100, 10), *range(100, 1000, 100)])
    title = f"Number names in {NUMBER_LANGUAGES[language]}"
    target = f"all right from {MOST_NUMBERS}"
    try:
        _, answers = asked(grammar, first, named(numbers(Random(0), 2000)))
    except LearningError:
        return _row(f"{title}: no model part of the way through `ask`", None, target, False)
    model, seconds = timed(learn, grammar, answers)
    taught = {int(answer.output) for answer in answers}
    unseen = [value for value in numbers(Random(1), 10_000 + len(taught)) if value not in taught]
    found = outcomes(model, named(Random(2).sample(unseen, 10_000)))
    return _row(
        f"{title}, {len(answers)} examples: {_counts(found)}",
        seconds,
        target,
        found["right"] == 10_000 and len(answers) <= MOST_NUMBERS,
    )


def misspelt(rows, index, rng):
    """The rows, with a letter added to one token of one label."""
    sentence, label = rows[index]
    end = rng.choice(list(re.finditer(r"\w+", label))).end()
    return [*rows[:index], (sentence, f"{label[:end]}q{label[end:]}"), *rows[index + 1 :]]


def verdict_on_typo(grammar, rows, index, test):
    try:
        model = learn(grammar, rows)
    except LearningError as error:
        return "named" if index + 1 in error.lines else "missed"
    return "open" if model.questions() and not outcomes(model, test)["wrong"] else "missed"


def misspelt_labels():
    folder, rng = BUILT_IN / "robot", Random(0)
    grammar, rows = load_grammar(folder / "grammar.lark"), pairs(folder / "train.tsv")
    trials = [
        timed(verdict_on_typo, grammar, misspelt(rows, k, rng), k, pairs(folder / "test.tsv"))
        for k in [*range(len(rows))] * 3
    ]
    found, slowest = Counter(verdict for verdict, _ in trials), max(each for _, each in trials)
    return _row(
        f"Slowest of {len(trials)} misspelt labels of robot: {found['named']} named, "
        f"{found['open']} left open, {found['missed']} missed",
        slowest,
        "2 s, none missed",
        slowest <= 2 and not found["missed"],
    )


def spoiled(label, rng):
    tokens = label.split()
    at = rng.randrange(len(tokens))
    tokens[at : at + 1] = rng.choice([[], ["OOPS"], [tokens[at]] * 2])
    return " ".join(tokens)


def noisy_rows(seeds=5):
    found, slowest = Counter(), 0
    for seed in range(seeds):
        task, rng = synthetic(100 + seed), Random(seed)
        rows = task.examples(200)
        for k in rng.sample([k for k, (_, label) in enumerate(rows) if label], 20):
            rows[k] = rows[k][0], spoiled(rows[k][1], rng)
        model, seconds = timed(learn, parse_grammar(task.lark), rows, allow_errors=20)
        found += outcomes(model, task.examples(100, 20, 60))
        slowest = max(slowest, seconds)
    return _row(
        f"Slowest of {seeds} tasks with 20 wrong labels in 200: {_counts(found)}",
        slowest,
        "10 s, all right",
        slowest <= 10 and found["right"] == found.total(),
    )


def large_lexicon(words=50_000):
    names = ["".join("abcdefghij"[int(digit)] for digit in str(k)) for k in range(words)]
    listed = " | ".join(f'"{name}"' for name in names)
    grammar = parse_grammar(f'start: "take" THING | "put" THING "on" THING\nTHING: {listed}')
    rows = [(f"take {name}", f"grab ( {name.upper()} )") for name in names[:20]]
    rows += [("put a on b", "place ( B , A )"), ("put c on d", "place ( D , C )")]
    questions, seconds = timed(lambda: learn(grammar, rows).questions())
    name = (
        f"A lexicon of {words:,} words with no lemmas: learn, and list {len(questions):,} as open"
    )
    return _row(name, seconds, "3 s", seconds <= 3)


def price_of_computing():
    """The jobs that only copy, learned as usual and with no step that computes or chooses."""
    restricted, ratios = CopyProblem.restricted, {}
    plain = mock.patch.multiple(
        CopyProblem,
        restricted=lambda self, fixed, rows, style: restricted(
            self, fixed, rows, style._replace(computes=False)
        ),
        refinements=lambda self, fit: (),
        evident_refinements=lambda self: (),
    )
    for name in sorted({folder.name for folder in JOBS.iterdir()} - COMPUTING):
        grammar, train, _ = opened(name)
        usual = min(timed(learn, grammar, train)[1] for _ in range(3))
        with plain:
            ratios[name] = usual / min(timed(learn, grammar, train)[1] for _ in range(3))
    worst = max(ratios, key=ratios.get)
    name = (
        f"Steps that compute or choose slow the {len(ratios)} copying jobs by at most "
        f"{ratios[worst]:.2f} times ({worst})"
    )
    return _row(name, None, "1.5 times", ratios[worst] <= 1.5)


def taught(lark, rows):
    return len(list(cpg_data.select(rows, "teach", grammar=parse_grammar(lark))))


def teaching(task, rows, rules, most):
    """The selection runs in a process of its own, which is stopped 20 seconds past the target."""
    name = f"teach with constants, {rules} rules, {len(rows):,} rows"
    with multiprocessing.Pool(1) as pool:
        try:
            kept, seconds = timed(pool.apply_async(taught, (task.lark, rows)).get, 20 + most)
        except multiprocessing.TimeoutError:
            return _row(f"{name}: stopped after {20 + most} s", None, f"{most} s", False)
    return _row(f"{name}: {kept} kept", seconds, f"{most} s", seconds <= most)


def _read_learn_and_translate(task, train, test):
    model = learn(parse_grammar(task.lark), train)
    return outcomes(model, test)


def growth():
    alone = {}
    for rules, most in (20, 3), (200, 30):
        task = synthetic(7, rules=rules)
        grammar, rows = parse_grammar(task.lark), task.examples(25 * rules)
        _, alone[rules] = timed(learn, grammar, rows)
        yield teaching(task, rows, rules, most)
    name = (
        f"Learning alone takes {alone[200] / alone[20]:.1f} times as long for 200 rules as for 20"
    )
    yield _row(name, alone[200], None, None)
    times, found = Counter(), Counter()
    for seed, rules in itertools.product(range(SEED, SEED + 3), (12, 120)):
        task = synthetic(seed, rules=rules)
        train, test = task.examples(40 * (rules + 8)), task.examples(1000, 14, 22)
        own, seconds = timed(_read_learn_and_translate, task, train, test)
        times[rules] += seconds
        found += own
    ratio = times[120] / times[12]
    name = (
        f"Read, learn and translate 1,000 rows, 3 grammars: 120 rules take {ratio:.1f} times as "
        f"long as 12; {_counts(found)}"
    )
    yield _row(name, times[120] / 3, "15 times", ratio <= 15 and not found["wrong"])
