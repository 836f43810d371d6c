"""Small languages of the sort that users bring, each with its own translator.

A line is `type: body => output`, in which $1 is the body's first symbol, and $10 is that symbol
and a zero. The first rule of a type leads to its shortest phrase. A line
`CLASS: word=meaning | ...` lists words.
"""

import re
from random import Random

from synthetic import Synthetic

ROBOT = """
start: command => $1
start: command then start => seq($1, $3)
start: command after start => seq($3, $1)
command: grab thing => pick($2)
command: put thing onto thing => place($4, $2)
command: move DIRECTION INT steps => move($2, $3)
command: repeat INT times start done => loop($2, [$4])
command: swap thing and thing => swap($2, $4, $2)
command: please command => $2
thing: the SHAPE => $2
thing: the COLOUR SHAPE => filter($3, $2)
thing: what is near thing => near($4)
SHAPE: block=cube | ball=sphere | cone=cone
COLOUR: red=red | green=green | blue=blue
DIRECTION: left=west | right=east | forward=north
"""
SQL = """
start: show columns of TABLE => SELECT $2 FROM $4
start: show columns of TABLE where test => SELECT $2 FROM $4 WHERE $6
start: count TABLE where test => SELECT COUNT(*) FROM $2 WHERE $4
start: top INT TABLE by COLUMN => SELECT * FROM $3 ORDER BY $5 DESC LIMIT $2
columns: column => $1
columns: column and columns => $1, $3
column: COLUMN => $1
column: TOTAL COLUMN => $1($2)
test: simple => $1
test: simple and test => $1 AND $3
test: either test or simple => ($2 OR $4)
simple: COLUMN COMPARES value => $1 $2 $3
simple: COLUMN between INT to INT => $1 >= $3 AND $1 <= $5
simple: COLUMN among ( start ) => $1 IN ($4)
value: INT => $1
value: NAME => '$1'
TABLE: people=users | orders=orders | goods=products
COLUMN: age=age | price=unit_price | city=city | name=full_name
TOTAL: average=AVG | highest=MAX | total=SUM
COMPARES: is== | above=> | below=< | isnt=<>
"""
_ARITHMETIC = """
start: term => $1
start: start plus term => {}
start: start minus term => {}
term: power => $1
term: term times power => {}
term: term over power => {}
power: atom => $1
power: atom to power => {}
power: negative power => {}
atom: INT => $1
atom: LETTER => $1
atom: ( start ) => {}
atom: root of start end => {}
atom: atom squared => {}
LETTER: x=x | y=y | alpha=\\alpha | pi=\\pi
"""
PREFIX = _ARITHMETIC.format(
    *("+ $1 $3", "- $1 $3", "* $1 $3", "/ $1 $3", "^ $1 $3", "- 0 $2", "$2", "sqrt $3", "* $1 $1")
)
LATEX = _ARITHMETIC.format(
    *("$1 + $3", "$1 - $3", r"$1 \cdot $3", r"\frac{$1}{$3}", "$1^{$3}", "-$2"),
    *(r"\left($2\right)", r"\sqrt{$3}", "{$1}^2"),
)
NUMBERS = """
start: group => $1
start: group thousand full => $1$3
start: group million full thousand full => $1$3$5
group: DIGIT => $1
group: pair => $1
group: hundreds => $1
full: DIGIT => 00$1
full: pair => 0$1
full: hundreds => $1
hundreds: DIGIT hundred => $100
hundreds: DIGIT hundred and DIGIT => $10$4
hundreds: DIGIT hundred and pair => $1$4
pair: TEEN => $1
pair: TENS => $10
pair: TENS DIGIT => $1$2
DIGIT: one=1 | two=2 | three=3 | four=4 | five=5 | six=6
TEEN: ten=10 | eleven=11 | twelve=12
TENS: twenty=2 | thirty=3 | forty=4
"""
REGEX = """
start: row => $1
start: row or start => $1|$3
row: item => $1
row: item then row => $1$3
item: atom => $1
item: optional atom => $2?
item: many atom => $2+
item: any number of atom => $4*
item: INT times atom => $3{$1}
item: INT to INT times atom => $5{$1,$3}
atom: CLASS => $1
atom: the word NAME => (?:$3)
atom: group start end => ($2)
atom: anything but CLASS => (?!$3).
CLASS: digit=\\d | letter=[a-z] | capital=[A-Z] | space=\\s | dot=\\.
"""
LANGUAGES = {
    "robot": ROBOT,
    "sql": SQL,
    "prefix": PREFIX,
    "latex": LATEX,
    "numbers": NUMBERS,
    "regex": REGEX,
}


def language(name, seed, spaced=False):
    """If `spaced`, there is a space between any two tokens: `place ( B , A )`."""

    def steps(output):
        pieces = re.findall(r"\$\d|\d|\\?[^\W\d]+|.", output)
        kept = [piece for piece in pieces if piece != " " or not spaced]
        return [int(piece[1]) - 1 if piece[0] == "$" else piece for piece in kept]

    rules, words = {}, {}
    for line in LANGUAGES[name].strip().splitlines():
        head, rest = line.split(": ", 1)
        if head.isupper():
            pairs = (entry.split("=", 1) for entry in rest.split(" | "))
            words[head] = {word: steps(meaning) for word, meaning in pairs}
        else:
            body, output = rest.split(" => ")
            rules.setdefault(head, []).append((body.split(), steps(output)))
    return Synthetic(rules, words, Random(seed), " " if spaced else "")
