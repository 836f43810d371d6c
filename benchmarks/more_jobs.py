"""Ten more jobs that only copy. Each has a grammar, first examples, and a way to draw more rows."""

from typing import NamedTuple

COMMON = "\n%import common (INT, NUMBER, CNAME, ESCAPED_STRING, WS)\n%ignore WS\n"
NAMES = ["alpha", "build", "cache", "data", "logs", "main", "notes", "report", "users", "web"]


class Job(NamedTuple):
    grammar: str
    examples: str  # A row on each line, with ` => ` between its input and its output.
    draw: object  # From a Random to one row.

    @property
    def rows(self):
        lines = self.examples.strip().splitlines()
        return [tuple(line.strip().split(" => ")) for line in lines]


def pick(rng, table):
    return rng.choice(list(table.items()))


def joined(rows, between_inputs, between_outputs):
    return between_inputs.join(r[0] for r in rows), between_outputs.join(r[1] for r in rows)


def git(rng):
    a, b = rng.sample(NAMES, 2)
    return rng.choice(
        [
            (f"switch to {a}", f"git checkout {a}"),
            (f"create branch {a} from {b}", f"git checkout -b {a} {b}"),
            (f"create branch {a}", f"git checkout -b {a}"),
            (f"push {a} to {b}", f"git push {b} {a}"),
            (f"force push {a} to {b}", f"git push --force {b} {a}"),
            (f'commit "{a} {b}"', f'git commit -m "{a} {b}"'),
            (f"undo {(n := rng.randint(1, 30))} commits", f"git reset HEAD~{n}"),
        ]
    )


def css(rng):
    tags = {"links": "a", "paragraphs": "p", "images": "img", "items": "li"}

    def simple():
        (word, tag), name = pick(rng, tags), rng.choice(NAMES)
        return rng.choice(
            [
                (word, tag),
                (f"{word} with class {name}", f"{tag}.{name}"),
                (f"{word} with id {name}", f"{tag}#{name}"),
                (f"first {word}", f"{tag}:first-child"),
            ]
        )

    text, selector = simple()
    for _ in range(rng.randint(0, 3)):
        (word, sign), outer = pick(rng, {"inside": " ", "directly under": " > "}), simple()
        text, selector = f"{text} {word} {outer[0]}", f"{outer[1]}{sign}{selector}"
    return text, selector


def url(rng):
    def option():
        name, n = rng.choice(NAMES), rng.randint(1, 99)
        sort = {"sorted by": "sort=", "newest by": "sort=-"}
        word, key = pick(rng, sort)
        page = f"on page {n}", f"page={n}"
        return rng.choice([(f"{word} {name}", key + name), page, (f"tagged {name}", f"tag={name}")])

    name, n = rng.choice(NAMES), rng.randint(1, 999)
    text, query = joined([option() for _ in range(rng.randint(1, 3))], " ", "&")
    return rng.choice(
        [
            (f"list {name}", f"GET /api/{name}"),
            (f"list {name} {text}", f"GET /api/{name}?{query}"),
            (f"show {name} {n}", f"GET /api/{name}/{n}"),
            (f"remove {name} {n}", f"DELETE /api/{name}/{n}"),
        ]
    )


def html(rng, depth=2):
    def part():
        name = rng.choice(NAMES)
        if not depth or rng.random() < 0.4:
            return name, name
        text, inner = html(rng, depth - 1)
        tag = rng.choice([("bold", "strong"), ("italic", "em"), None])
        if tag:
            return f"{tag[0]}({text})", f"<{tag[1]}>{inner}</{tag[1]}>"
        return f"link {name}({text})", f'<a href="/{name}">{inner}</a>'

    return joined([part() for _ in range(rng.randint(1, 3))], ", ", " ")


def logic(rng, depth=3):
    if not depth or rng.random() < 0.25:
        (word, name), v = (
            pick(rng, {"red": "Red", "round": "Round", "big": "Big"}),
            rng.choice("xyz"),
        )
        return f"{v} is {word}", f"{name}({v})"
    (a, p), (b, q), v = logic(rng, depth - 1), logic(rng, depth - 1), rng.choice("xyz")
    return rng.choice(
        [
            (f"both {a} and {b}", f"({p} ∧ {q})"),
            (f"if {a} then {b}", f"({p} → {q})"),
            (f"not {a}", f"¬{p}"),
            (f"for all {v} {a}", f"∀{v}.{p}"),
            (f"for some {v} {a}", f"∃{v}.{p}"),
        ]
    )


def chess(rng):
    pieces = {"knight": "N", "bishop": "B", "rook": "R", "queen": "Q", "king": "K"}
    (word, piece), square = pick(rng, pieces), rng.choice("abcdefgh") + rng.choice("12345678")
    text, move = rng.choice(
        [
            (f"{word} to {square}", piece + square),
            (f"{word} takes {square}", f"{piece}x{square}"),
            (f"pawn to {square}", square),
            (f"pawn to {square} promoting to {word}", f"{square}={piece}"),
        ]
    )
    end, sign = pick(rng, {"": "", " check": "+", " mate": "#"})
    return text + end, move + sign


def turtle(rng, depth=2):
    def step():
        n = rng.randint(1, 180)
        if depth and rng.random() < 0.3:
            text, code = turtle(rng, depth - 1)
            return f"repeat {n} [ {text} ]", f"for (let i = 0; i < {n}; i++) {{ {code} }}"
        return rng.choice(
            [
                (f"forward {n}", f"t.move({n});"),
                (f"back {n}", f"t.move(-{n});"),
                (f"left {n}", f"t.turn(-{n});"),
                (f"right {n}", f"t.turn({n});"),
                ("pen up", "t.pen(false);"),
                ("pen down", "t.pen(true);"),
            ]
        )

    return joined([step() for _ in range(rng.randint(1, 3))], " ", " ")


def postfix(rng, depth=3):
    def atom():
        if depth and rng.random() < 0.3:
            text, code = postfix(rng, depth - 1)
            return f"({text})", code
        value = rng.choice([str(rng.randint(0, 99)), rng.choice(NAMES)])
        return value, f"PUSH {value};" if value.isdigit() else f"LOAD {value};"

    def chain(part, operators):
        text, code = part()
        for _ in range(rng.choice([0, 0, 1, 2])):
            (sign, name), (more, its_code) = pick(rng, operators), part()
            text, code = f"{text} {sign} {more}", f"{code} {its_code} {name};"
        return text, code

    return chain(lambda: chain(atom, {"*": "MUL", "/": "DIV"}), {"+": "ADD", "-": "SUB"})


def pipes(rng):
    def stage():
        name, n = rng.choice(NAMES), rng.randint(1, 50)
        return rng.choice(
            [
                (f"keep lines with {name}", f"grep '{name}'"),
                (f"drop lines with {name}", f"grep -v '{name}'"),
                (f"take the first {n}", f"head -n {n}"),
                (f"take the last {n}", f"tail -n {n}"),
                (f"take column {n}", f"cut -d, -f{n}"),
                ("count them", "wc -l"),
                ("remove duplicates", "sort | uniq"),
            ]
        )

    name = rng.choice(NAMES)
    first = f"read {name}", f"cat {name}.txt"
    return joined([first, *(stage() for _ in range(rng.randint(0, 4)))], " then ", " | ")


def firewall(rng):
    action, target = pick(rng, {"allow": "ACCEPT", "block": "DROP", "refuse": "REJECT"})
    service, port = pick(rng, {"ssh": "22", "web": "80", f"port {(n := rng.randint(1, 9999))}": n})
    way, chain = pick(rng, {"incoming": "INPUT", "outgoing": "OUTPUT"})
    text, rule = f"{action} {way} {service}", f"iptables -A {chain} -p tcp --dport {port}"
    for word, flag in ("from", "-s"), ("to", "-d"):
        if rng.random() < 0.5:
            address = f"10.{rng.randint(0, 99)}.0.{rng.randint(1, 250)}"
            text, rule = f"{text} {word} {address}", f"{rule} {flag} {address}"
    return text, f"{rule} -j {target}"


JOBS = {
    "git": Job(
        """start: "switch" "to" CNAME | "create" "branch" CNAME ["from" CNAME]
             | ["force"] "push" CNAME "to" CNAME | "commit" ESCAPED_STRING | "undo" INT "commits"
        """,
        """switch to main => git checkout main
        create branch fix => git checkout -b fix
        create branch docs from dev => git checkout -b docs dev
        push main to origin => git push origin main
        force push fix to backup => git push --force backup fix
        commit "Add tests" => git commit -m "Add tests"
        undo 2 commits => git reset HEAD~2""",
        git,
    ),
    "css": Job(
        """start: simple | start "inside" simple | start "directly" "under" simple
        simple: TAG | TAG "with" "class" CNAME | TAG "with" "id" CNAME | "first" TAG
        TAG: "links" | "paragraphs" | "images" | "items" """,
        """links => a
        paragraphs with class intro => p.intro
        images with id logo => img#logo
        first items => li:first-child
        links inside paragraphs => p a
        images directly under items with class card => li.card > img
        links with class x inside items inside paragraphs with id top => p#top li a.x""",
        css,
    ),
    "url": Job(
        """start: "list" CNAME option* | "show" CNAME INT | "remove" CNAME INT
        option: "sorted" "by" CNAME | "newest" "by" CNAME | "on" "page" INT | "tagged" CNAME""",
        """list posts => GET /api/posts
        show posts 7 => GET /api/posts/7
        remove comments 12 => DELETE /api/comments/12
        list books sorted by title => GET /api/books?sort=title
        list books tagged poetry on page 2 => GET /api/books?tag=poetry&page=2
        list mail newest by date tagged work on page 3 => GET /api/mail?sort=-date&tag=work&page=3""",
        url,
    ),
    "html": Job(
        """start: part ("," part)*
        part: CNAME | STYLE "(" start ")" | "link" CNAME "(" start ")"
        STYLE: "bold" | "italic" """,
        """hello => hello
        bold(hi) => <strong>hi</strong>
        italic(very), good => <em>very</em> good
        link home(go, back) => <a href="/home">go back</a>
        one, bold(italic(two), three), four => one <strong><em>two</em> three</strong> four""",
        html,
    ),
    "logic": Job(
        """start: VAR "is" KIND | "both" start "and" start | "if" start "then" start | "not" start
             | "for" "all" VAR start | "for" "some" VAR start
        VAR: /[xyz]/
        KIND: "red" | "round" | "big" """,
        """x is red => Red(x)
        not y is round => ¬Round(y)
        both x is big and z is red => (Big(x) ∧ Red(z))
        for all x if x is round then y is big => ∀x.(Round(x) → Big(y))
        for some z not x is red => ∃z.¬Red(x)""",
        logic,
    ),
    "chess": Job(
        """start: move [END]
        move: PIECE "to" SQUARE | PIECE "takes" SQUARE | "pawn" "to" SQUARE ["promoting" "to" PIECE]
        PIECE: "knight" | "bishop" | "rook" | "queen" | "king"
        END: "check" | "mate"
        SQUARE: /[a-h][1-8]/""",
        """pawn to e4 => e4
        knight to f3 => Nf3
        bishop takes c6 => Bxc6
        rook to d1 check => Rd1+
        queen takes f7 mate => Qxf7#
        king to g2 => Kg2
        pawn to a8 promoting to queen => a8=Q""",
        chess,
    ),
    "turtle": Job(
        """start: step+
        step: MOVE INT | TURN INT | "pen" PEN | "repeat" INT "[" start "]"
        MOVE: "forward" | "back"
        TURN: "left" | "right"
        PEN: "up" | "down" """,
        """forward 10 => t.move(10);
        back 5 => t.move(-5);
        left 90 right 45 => t.turn(-90); t.turn(45);
        pen up forward 3 pen down => t.pen(false); t.move(3); t.pen(true);
        repeat 4 [ back 20 left 30 ] => for (let i = 0; i < 4; i++) { t.move(-20); t.turn(-30); }""",
        turtle,
    ),
    "postfix": Job(
        """start: term | start ADD term
        term: atom | term MUL atom
        atom: INT | CNAME | "(" start ")"
        ADD: "+" | "-"
        MUL: "*" | "/" """,
        """5 => PUSH 5;
        n => LOAD n;
        1 + 2 => PUSH 1; PUSH 2; ADD;
        a - 3 * b => LOAD a; PUSH 3; LOAD b; MUL; SUB;
        (x + 4) / y => LOAD x; PUSH 4; ADD; LOAD y; DIV;""",
        postfix,
    ),
    "pipes": Job(
        """start: "read" CNAME ("then" stage)*
        stage: ("keep" | "drop") "lines" "with" CNAME | "take" "the" END INT | "take" "column" INT
             | "count" "them" | "remove" "duplicates"
        END: "first" | "last" """,
        """read log => cat log.txt
        read log then keep lines with error => cat log.txt | grep 'error'
        read todo then drop lines with done then count them => cat todo.txt | grep -v 'done' | wc -l
        read sales then take column 2 then remove duplicates => cat sales.txt | cut -d, -f2 | sort | uniq
        read a then take the first 20 then take the last 5 => cat a.txt | head -n 20 | tail -n 5""",
        pipes,
    ),
    "firewall": Job(
        """start: ACTION WAY service ["from" ADDRESS] ["to" ADDRESS]
        service: "ssh" | "web" | "port" INT
        ACTION: "allow" | "block" | "refuse"
        WAY: "incoming" | "outgoing"
        ADDRESS: /\\d+\\.\\d+\\.\\d+\\.\\d+/""",
        """allow incoming ssh => iptables -A INPUT -p tcp --dport 22 -j ACCEPT
        block outgoing web => iptables -A OUTPUT -p tcp --dport 80 -j DROP
        refuse incoming port 8080 => iptables -A INPUT -p tcp --dport 8080 -j REJECT
        allow incoming web from 10.0.0.5 => iptables -A INPUT -p tcp --dport 80 -s 10.0.0.5 -j ACCEPT
        block outgoing ssh to 10.1.0.9 => iptables -A OUTPUT -p tcp --dport 22 -d 10.1.0.9 -j DROP""",
        firewall,
    ),
}
