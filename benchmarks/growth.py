"""Ten times the rows, the sentence's length, the lexicon or the rules: what does it cost?"""

from commands import SEEDS
from synthetic import synthetic
from timing import call

import cpg


def _translating(language, count, shortest=14, longest=22):
    """Reading the grammar, learning and then translating."""
    rules = sum(map(len, language.rules.values()))
    words = sum(map(len, language.words.values()))
    train, test = (
        language.examples(40 * (rules + words)),
        language.examples(count, shortest, longest),
    )

    def job():
        model = cpg.learn(cpg.parse_grammar(language.lark), train, time_limit=3600)
        assert all(model.translate(text) == output for text, output in test)

    return job


def _deep(rule, sentence):
    grammar = cpg.parse_grammar(f's: {rule} | "big"')
    model = cpg.learn(grammar, [("big", "B"), (sentence(1), "B V")])
    return lambda words: lambda: [model.translate(sentence(words - k)) for k in range(20)]


def measure():
    seed = SEEDS[0]
    right = _deep('"very" s', lambda depth: "very " * depth + "big")
    left = _deep('s "very"', lambda depth: "big" + " very" * depth)
    for name, size, make in (
        ("rows", 5000, lambda size: _translating(synthetic(seed), size)),
        ("words a sentence, right-recursive", 1500, right),
        ("words a sentence, left-recursive", 1500, left),
        ("words a class", 10, lambda size: _translating(synthetic(seed, words=size), 1000)),
        ("rules", 12, lambda size: _translating(synthetic(seed, rules=size), 1000)),
    ):
        small, large = call("", make(size)), call("", make(10 * size))
        time, memory = (large[key] / small[key] for key in ("seconds", "megabytes"))
        cost = f"{time:.1f}x the time, {memory:.1f}x the memory"
        yield large | {
            "name": f"{size:,} to {10 * size:,} {name}: {cost}",
            "target": "15x",
            "met": max(time, memory) <= 15,
        }
