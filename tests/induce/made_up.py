"""Small made-up languages, each a function from a random generator to one labelled row."""

import random

VERBS = {"dax": "D", "lug": "L", "wif": "W", "zup": "Z"}
SIDES = {"ka": "UP", "mo": "DOWN"}


def sample(language, size, seed=0):
    generator, rows = random.Random(seed), {}
    while len(rows) < size:
        sentence, output = language(generator)
        rows[sentence] = output
    return list(rows.items())


def commands(r):
    """Flat outputs, with repetition and reordering."""

    def phrase():
        verb, side = r.choice(list(VERBS)), r.choice(list(SIDES))
        v, s = VERBS[verb], SIDES[side]
        moves = [(verb, [v]), (f"{verb} {side}", [v, s]), (f"{verb} fep {side}", [s, v, s])]
        text, tokens = r.choice(moves)
        suffix, times = r.choice([("", 1), (" tu", 2), (" tri", 3)])
        return text + suffix, tokens * times

    (one, first), (other, second) = phrase(), phrase()
    if r.random() < 0.5:
        return f"{one} kiki {other}", " ".join(second + first)
    return f"{one} blik {other}", " ".join([*first, "STOP", *second])


def filters(r, depth=2):
    """Bracketed outputs, with word operators of two levels and copied numbers."""

    def chain(operator, item):
        text, output = item()
        while r.random() < 0.35:
            more, written = item()
            text, output = f"{text} {operator} {more}", f"( {operator} {output} {written} )"
        return text, output

    def atom():
        if depth and r.random() < 0.15:
            text, output = filters(r, depth - 1)
            return f"( {text} )", output
        field, number = r.choice(["age", "size", "price"]), r.randrange(1000)
        word, sign = r.choice([("over", ">"), ("under", "<")])
        return f"{field} {word} {number}", f"( {sign} {field} {number} )"

    return chain("or", lambda: chain("and", atom))


NOUNS = ["cat", "dog", "hen", "fox", "owl", "bee", "cow", "pig"]


def clauses(r, subject_places=0):
    """Terms with variables. By default only objects have places."""
    words, terms = [], []

    def noun_phrase(places):
        words.extend(["a", noun := r.choice(NOUNS)])
        at = len(words) - 1
        terms.append((at, f"{noun} ( v{at} )"))
        if places:
            words.append(place := r.choice(["near", "under"]))
            terms.append((at, f"{place} ( v{at} , v{len(words) + 1} )"))
            noun_phrase(places - 1)
        return at

    subject = noun_phrase(subject_places)
    verb, lemma, roles = r.choice(
        [
            ("ran", "run", ["agent"]),
            ("sang", "sing", ["agent"]),
            ("fell", "fall", ["theme"]),
            ("sank", "sink", ["theme"]),
            ("saw", "see", ["agent", "theme"]),
            ("fed", "feed", ["agent", "theme"]),
        ]
    )
    at = len(words)
    words.append(verb)
    fillers = [subject, *(noun_phrase(r.choice([0, 0, 1, 2])) for _ in roles[1:])]
    terms += [(at, f"{lemma} . {role} ( v{at} , v{k} )") for role, k in zip(roles, fillers)]
    terms.sort(key=lambda term: term[0])
    return " ".join(words), " & ".join(text for _, text in terms)


def name(r):
    return "".join(r.choices("bdfgaeiou", k=6))


def moves(r):
    """Several words write one token."""
    piece = r.choice(["rook", "bishop", "queen"])
    verb, sign = r.choice([("to", ""), ("takes", "x")])
    square = r.choice("abcdefgh") + r.choice("12345678")
    return f"{piece} {verb} {square}", piece[0].upper() + sign + square


def declarations(r):
    """New names and numbers are respelt, and joined to constants."""
    word, number = name(r), r.randrange(1000)
    return r.choice(
        [
            (f"let {word} be {number}", f"{word.upper()} = n{number}"),
            (f"read {word}", f"get_{word}()"),
        ]
    )


def durations(r):
    hours, minutes = r.randint(1, 23), r.randint(1, 59)
    return f"wait {hours} hours {minutes} minutes", f"sleep({3600 * hours + 60 * minutes})"


def operations(r, depth=2):
    if not depth or r.random() < 0.4:
        text = " ".join(f"{r.choice('ABC')}{r.randrange(9)}" for _ in range(r.randint(2, 5)))
        return text, text
    (a, x), (b, y) = operations(r, depth - 1), operations(r, depth - 1)
    return r.choice(
        [
            (f"flip {a}", " ".join(x.split()[::-1])),
            (f"skip {a} , {b}", y),
            (f"join {a} , {b}", f"{x} {y}"),
        ]
    )


def inflections(r):
    """The article is in every sentence, and has four forms."""
    nouns = {"cat": "gatto", "boy": "ragazzo", "house": "casa", "apple": "mela"}
    nouns |= {"cats": "gatti", "boys": "ragazzi", "houses": "case", "apples": "mele"}
    noun, written = r.choice(list(nouns.items()))
    adjective, stem = r.choice([("red", "ross"), ("new", "nuov")])
    number = r.randrange(100)
    article = {"o": "il", "a": "la", "i": "i", "e": "le"}[written[-1]]
    return (
        f"{number} for the {adjective} {noun}",
        f"{number} per {article} {written} {stem}{written[-1]}",
    )
