"""Five more jobs whose programs compute or choose."""

from decimal import Decimal

from more_jobs import NAMES, Job, joined, pick


def units(rng):
    n, table = rng.randint(1, 500), {"kilometres": 100_000, "metres": 100, "centimetres": 1}
    (word, size), (other, its_size), k = pick(rng, table), pick(rng, table), rng.randint(1, 99)
    if rng.random() < 0.5:
        return f"{n} {word}", f"{n * size} cm"
    return f"{n} {word} and {k} {other}", f"{n * size + k * its_size} cm"


def times(rng):
    h, m, s = rng.randint(1, 23), rng.randint(1, 59), rng.randint(1, 59)
    return rng.choice(
        [
            (f"{h} hours {m} minutes {s} seconds", f"{h:02}:{m:02}:{s:02}"),
            (f"{h} hours {m} minutes", f"{h:02}:{m:02}:00"),
            (f"{m} minutes {s} seconds", f"00:{m:02}:{s:02}"),
            (f"{m} minutes", f"00:{m:02}:00"),
        ]
    )


def identifiers(rng):
    words = rng.sample(NAMES, rng.randint(1, 4))
    title = "".join(map(str.title, words))
    kind, name = pick(
        rng,
        {
            "constant": "_".join(words).upper(),
            "variable": "_".join(words),
            "class": title,
            "getter": f"get{title}()",
            "file": "-".join(words) + ".py",
        },
    )
    return f"{kind} {' '.join(words)}", name


def plurals(rng):
    def item():
        nouns = {
            "apple": "apples",
            "box": "boxes",
            "mouse": "mice",
            "pen": "pens",
            "sheep": "sheep",
        }
        (one, many), n = pick(rng, nouns), rng.choice([1, 1, rng.randint(2, 40)])
        return f"{one} x {n}", f"{n} {one if n == 1 else many}"

    return joined([item() for _ in range(rng.randint(1, 3))], ", ", " and ")


def money(rng):
    (word, code), n = pick(rng, {"dollars": "USD", "euros": "EUR"}), rng.randint(1, 900)
    cents, each = rng.randint(1, 99), rng.randint(2, 9)
    text, amount = rng.choice(
        [
            (f"{n} {word}", n),
            (f"{n} {word} and {cents} cents", n + Decimal(cents) / 100),
            (f"{each} at {n} {word}", each * n),
        ]
    )
    return text, f"{code} {amount:.2f}"


JOBS = {
    "units": Job(
        """start: length | length "and" length
        length: INT UNIT
        UNIT: "kilometres" | "metres" | "centimetres" """,
        """3 metres => 300 cm
        12 metres => 1200 cm
        7 centimetres => 7 cm
        2 kilometres => 200000 cm
        1 metres and 25 centimetres => 125 cm
        4 kilometres and 30 metres => 403000 cm""",
        units,
    ),
    "times": Job(
        """start: [INT "hours"] INT "minutes" [INT "seconds"]""",
        """5 minutes => 00:05:00
        45 minutes => 00:45:00
        2 hours 30 minutes => 02:30:00
        10 minutes 7 seconds => 00:10:07
        11 hours 4 minutes 59 seconds => 11:04:59""",
        times,
    ),
    "identifiers": Job(
        """start: "constant" name | "variable" name | "class" name | "getter" name | "file" name
        name: WORD+
        WORD: /[a-z]+/""",
        """constant max size => MAX_SIZE
        variable user name => user_name
        variable count => count
        class http client pool => HttpClientPool
        getter first item => getFirstItem()
        file read me now => read-me-now.py""",
        identifiers,
    ),
    "plurals": Job(
        """start: item ("," item)*
        item: NOUN "x" INT
        NOUN: "apple" | "box" | "mouse" | "pen" | "sheep" """,
        """apple x 1 => 1 apple
        apple x 3 => 3 apples
        box x 2 => 2 boxes
        box x 1, pen x 12 => 1 box and 12 pens
        mouse x 5, pen x 1, sheep x 7 => 5 mice and 1 pen and 7 sheep
        mouse x 1 => 1 mouse""",
        plurals,
    ),
    "money": Job(
        """start: INT CURRENCY | INT CURRENCY "and" INT "cents" | INT "at" INT CURRENCY
        CURRENCY: "dollars" | "euros" """,
        """5 dollars => USD 5.00
        120 euros => EUR 120.00
        3 dollars and 50 cents => USD 3.50
        19 euros and 5 cents => EUR 19.05
        4 at 25 dollars => USD 100.00
        3 at 7 euros => EUR 21.00""",
        money,
    ),
}
