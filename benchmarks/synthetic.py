"""Generated tasks: a random grammar, random copy programs, and random examples of them.

The translator here is a plain recursive one that shares no code with the product.
"""

from dataclasses import dataclass
from random import Random


@dataclass
class Synthetic:
    rules: dict  # Type to a list of (body, program). A program's ints are positions in the body.
    words: dict  # Word class to {word: tokens}.
    rng: Random

    @property
    def lark(self):
        def symbol(name):
            return name if name in self.rules or name.isupper() else f'"{name}"'

        lines = [
            f"{head}: " + "\n  | ".join(" ".join(map(symbol, body)) for body, _ in rules)
            for head, rules in self.rules.items()
        ]
        lines += [f"{c}: " + " | ".join(f'"{w}"' for w in ws) for c, ws in self.words.items()]
        return "\n".join([*lines, "%import common.INT", '%ignore " "', ""])

    def derive(self, symbol, size):
        if symbol == "INT":
            number = [str(self.rng.randrange(1000))]
            return number, number
        if symbol in self.words:
            word = self.rng.choice(list(self.words[symbol]))
            return [word], self.words[symbol][word]
        if symbol not in self.rules:
            return [symbol], []
        rules = self.rules[symbol]
        body, program = self.rng.choice(rules) if size > 3 else rules[0]
        share = (size - len(body)) / max(1, sum(name in self.rules for name in body))
        parts = [self.derive(name, share) for name in body]
        output = [t for s in program for t in (parts[s][1] if isinstance(s, int) else [s])]
        return [word for words, _ in parts for word in words], output

    def examples(self, count, shortest=1, longest=25):
        found = {}
        for attempt in range(1_000_000):
            # Some grammars have few sentences in the range, so it widens as attempts fail.
            words, output = self.derive("start", self.rng.uniform(shortest, 2 * longest))
            if shortest - attempt // (200 * count) <= len(words) <= longest and len(output) < 5000:
                found[" ".join(words)] = " ".join(output)
            if len(found) == count:
                break
        return list(found.items())


def synthetic(seed, rules=12, words=4, constants=True):
    """Each rule has its own keywords, so the grammar is unambiguous."""
    rng = Random(seed)
    types = ["start", *(f"t{k}" for k in range(rng.randint(0, 2) * max(1, rules // 12)))]
    shared = ["(", ")", ",", "="]

    def meaning(word):
        tokens = [word.upper(), rng.choice([*shared, word.upper() + "2"])]
        return tokens[: rng.choice([0, 1, 1, 1, 1, 1, 2])] if constants else tokens[:1]

    lexicon = {c: {f"{c.lower()}{k}": None for k in range(words)} for c in ("NOUN", "ADJ")}
    lexicon = {c: {word: meaning(word) for word in listed} for c, listed in lexicon.items()}
    leaves = [*lexicon, "INT"]
    grammar = {name: [] for name in types}
    for k in range(rules):
        head = types[k] if k < len(types) else rng.choice(types)
        children = [rng.choice(leaves + types * 2) for _ in range(rng.choice([1, 2, 2, 3]))]
        if k < len(types):  # Every type can end,
            children = [rng.choice(leaves) for _ in children[:2]]
        elif k < 2 * len(types):  # and can be reached.
            head, children[0] = (
                types[(k - len(types) - 1) // 2 * (k > len(types))],
                types[k - len(types)],
            )
        body = [f"key{k}", *children]
        if len(children) > 1 and rng.random() < 0.5:
            body.insert(2, f"with{k}")
        program = [at for at, name in enumerate(body) if name in types or name in leaves]
        if len(program) > 1 and rng.random() < 0.15:
            program.pop(rng.randrange(len(program)))
        if rng.random() < 0.2:
            program.append(rng.choice(program))
        program += [rng.choice([f"OP{k}", *shared]) for _ in range(rng.randint(0, 4) * constants)]
        rng.shuffle(program)
        grammar[head].append((body, program))
    return Synthetic(grammar, lexicon, rng)
