"""Generated tasks: a random grammar, random copy programs, and random examples of them.

The translator here is a plain recursive one that shares no code with the product.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from random import Random

SEED = 901  # For timing. No test and no tuning of a learner uses it.
PATTERNS = {"INT": "%import common.INT", "NAME": "NAME: /[A-Z][a-z]+/"}
# Each changes the default style in a way that makes learning harder.
STYLES = {
    "plain": {},
    "few constants": {"shared": ["a", "b", "c", "d"], "own": False},
    "one alphabet": {"shared": list("abcdefgh"), "own": False, "own_words": False, "patterns": []},
    "drops and repeats": {"drop": 0.35, "repeat": 0.45},
    "long words": {"word_sizes": [0, 1, 2, 3]},
    "unit rules": {"units": 0.3},
    "lists": {"groups": 0.35},
    "glued": {"space": "", "shared": ["(", ")", ",", "=", "[", "]"]},
}


@dataclass
class Synthetic:
    rules: dict  # Type to a list of (body, program). A program's ints are positions in the body.
    words: dict  # Word class to {word: tokens}.
    rng: Random
    space: str = " "  # Between output tokens.
    groups: dict = field(default_factory=dict)  # Types written in place, to their *, + or ?.

    @property
    def lark(self):
        def body_of(rule):
            return " ".join(map(symbol, rule[0]))

        def symbol(name):
            if name in self.groups:
                return f"({body_of(self.rules[name][0])}){self.groups[name]}"
            return name if name in (*self.rules, *self.words, *PATTERNS) else f'"{name}"'

        lines = [
            f"{head}: " + "\n  | ".join(map(body_of, rules))
            for head, rules in self.rules.items()
            if head not in self.groups
        ]
        lines += [f"{c}: " + " | ".join(f'"{w}"' for w in ws) for c, ws in self.words.items()]
        return "\n".join([*lines, *PATTERNS.values(), '%ignore " "', ""])

    def translate(self, nodes):
        """The output for a parse, given as its nodes with the root last. It knows no groups."""
        values = {}
        for node in nodes:
            if node.rule is None:
                values[node] = self.words.get(node.type, {}).get(node.lemma, [node.lemma])
                continue
            body = [name.strip('"') for name in node.rule.body]
            program = next(program for each, program in self.rules[node.type] if each == body)
            parts = dict(zip(node.rule.arguments, map(values.get, node.children)))
            values[node] = [t for s in program for t in (parts[s] if isinstance(s, int) else [s])]
        return self.space.join(values[nodes[-1]])

    def derive(self, symbol, size):
        rng = self.rng
        if symbol in PATTERNS:
            name = rng.choice("BDKMT") + "".join(rng.choices("aeilnors", k=3))
            word = [str(rng.randrange(1000)) if symbol == "INT" else name]
            return word, word
        if symbol in self.words:
            word = rng.choice(list(self.words[symbol]))
            return [word], self.words[symbol][word]
        if symbol not in self.rules:
            return [symbol], []
        least, most = {"*": (0, 3), "+": (1, 3), "?": (0, 1), "": (1, 1)}[
            self.groups.get(symbol, "")
        ]
        times = rng.randint(least, most) if size > 0 and least < most else least
        words, output = [], []
        for _ in range(times):
            rules = self.rules[symbol]
            body, program = rng.choice(rules) if size > 3 else rules[0]
            share = (size / times - len(body)) / max(1, sum(name in self.rules for name in body))
            parts = [self.derive(name, share) for name in body]
            output += [t for s in program for t in (parts[s][1] if isinstance(s, int) else [s])]
            words += [word for some, _ in parts for word in some]
        return words, output

    def examples(self, count, shortest=1, longest=25):
        found = {}
        for attempt in range(400 * count):
            # Some grammars have few sentences in the range, so it widens as attempts fail.
            words, output = self.derive("start", self.rng.uniform(shortest, 2 * longest))
            least = shortest * min(1, 2 - attempt / (100 * count))
            if least <= len(words) <= longest and len(output) < 5000:
                found[" ".join(words)] = self.space.join(output).strip()
            if len(found) == count:
                break
        return list(found.items())


@dataclass
class _Maker:
    rng: Random
    constants: bool = True
    shared: tuple = ("(", ")", ",", "=")
    own: bool = True  # Whether rules have constants that no other rule has.
    own_words: bool = True
    word_sizes: tuple = (0, 1, 1, 1, 1, 1, 2)
    patterns: tuple = ("INT",)
    drop: float = 0.15
    repeat: float = 0.2
    units: float = 0.0
    groups: float = 0.0
    space: str = " "

    def lexicon(self, words):
        def meaning(word):
            first = word.upper() if self.own_words else self.rng.choice(self.shared)
            extra = [*self.shared, word.upper() + "X"] if self.own_words else self.shared
            size = self.rng.choice(self.word_sizes) if self.constants else 1
            return [first, *self.rng.choices(extra, k=2)][:size]

        listed = {c: [f"{c.lower()}{_letters(k)}" for k in range(words)] for c in ("NOUN", "ADJ")}
        return {c: {word: meaning(word) for word in each} for c, each in listed.items()}

    def rule(self, number, body, children):
        rng = self.rng
        program = [at for at, name in enumerate(body) if name in children]
        if len(program) > 1 and rng.random() < self.drop:
            program.pop(rng.randrange(len(program)))
        if rng.random() < self.repeat:
            program.append(rng.choice(program))
        tokens = [f"OP{_letters(number).upper()}", *self.shared] if self.own else self.shared
        count = rng.randint(0, 4)
        if self.constants:
            program += rng.choices(tokens, k=count)
        rng.shuffle(program)
        return body, program


def _letters(number):
    return "".join("abcdefghij"[int(digit)] for digit in str(number))


def synthetic(seed, rules=12, words=4, **style):
    """Each rule starts with its own keyword, so the grammar is unambiguous."""
    rng = Random(seed)
    make = _Maker(rng, **style)
    types = ["start", *(f"t{k}" for k in range(rng.randint(0, 2) * max(1, rules // 12)))]
    lexicon = make.lexicon(words)
    leaves = [*lexicon, *make.patterns]
    grammar, groups = {name: [] for name in types}, {}
    for k in range(rules):
        head = types[k] if k < len(types) else rng.choice(types)
        children = [rng.choice(leaves + types * 2) for _ in range(rng.choice([1, 2, 2, 3]))]
        if k < len(types):  # Every type can end,
            children = [rng.choice(leaves) for _ in children[:2]]
        elif k < 2 * len(types):  # and can be reached.
            head, children[0] = types[max(0, k - len(types) - 1) // 2], types[k - len(types)]
        body = [f"key{k}", *children]
        if len(children) > 1 and rng.random() < 0.5:
            body.insert(2, f"with{k}")
        free = [leaf for leaf in leaves if all([leaf] != other for other, _ in grammar[head])]
        if not len(types) <= k < 2 * len(types) and free and rng.random() < make.units:
            body = children = [rng.choice(free)]
        elif rng.random() < make.groups:
            item = rng.choice(leaves + types)
            grammar[f"g{k}"] = [make.rule(k + rules, [f"item{k}", item], [item])]
            groups[f"g{k}"] = rng.choice("*+?" if item in leaves else "*?")
            body, children = [*body, f"g{k}", f"end{k}"], [*children, f"g{k}"]
        grammar[head].append(make.rule(k, body, children))
    return Synthetic(grammar, lexicon, rng, make.space, groups)


def questions(seed):
    """Questions whose outputs are trees, which both kinds of model learn with no grammar."""
    rules = {
        "start": [([verb, "things"], [verb.upper(), "(", 1, ")"]) for verb in ("list", "count")],
        "things": [
            (["NOUN"], [0]),
            (["ADJ", "things"], [0, "(", 1, ")"]),
            (["NOUN", "near", "things"], ["NEAR", "(", 2, ",", 0, ")"]),
        ],
    }
    words = {"NOUN": "towns lakes hills roads farms ports", "ADJ": "big old dry high wild flat"}
    lexicon = {name: {w: [w.upper()] for w in text.split()} for name, text in words.items()}
    return Synthetic(rules, lexicon, Random(seed))


def operators(seed, rules=12, words=4, **style):
    """An expression grammar: infix, prefix and postfix rules, a type for each precedence."""
    rng = Random(seed)
    make = _Maker(rng, **style)
    levels = ["start", *(f"t{k}" for k in range(rng.randint(2, 3)))]
    lexicon = make.lexicon(words)
    grammar = {high: [([low], [0])] for high, low in pairwise(levels)}
    grammar[levels[-1]] = [([leaf], [0]) for leaf in ["NOUN", *make.patterns]]
    grammar[levels[-1]].append(make.rule(0, ["open", "start", "close"], levels))
    for k in range(1, rules):
        at = rng.randrange(len(levels) - 1)
        own, low, key = levels[at], levels[at + 1], f"key{k}"
        bodies = [[own, key, low], [own, key, low], [own, key], [own, key, "ADJ"]]
        body = rng.choice(bodies)[:: -1 if at == 1 else 1]
        grammar[own].append(make.rule(k, body, [*levels, "ADJ"]))
    return Synthetic(grammar, lexicon, rng, make.space)
