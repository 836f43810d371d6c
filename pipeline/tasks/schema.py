"""The keys of a task's TOML files, as types. docs/tasks.md says what each one means."""

from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct, field

FORMAT = 1
Strategy = Literal["new-types", "new-parses", "min-cover", "teach", "no-grammar", "random", "all"]
STRATEGIES: tuple[str, ...] = get_args(Strategy)

# A description completes the message "`key` must be ...".
Text = Annotated[str, Meta(pattern=r"\S", description="text with more than spaces")]
FileName = Annotated[str, Meta(pattern=r"\A[^\0]*\Z", description="the name of a file")]
Names = Annotated[list[str], Meta(min_length=1, description="a list of at least one text")]
Variable = Annotated[
    str,
    Meta(
        pattern=r"(?s)\A(?!.*\{\}.*\{\}).*\{\}",
        description="text with one {} for the word's position",
    ),
]


class Table(Struct, forbid_unknown_fields=True):
    """A table in which a misspelt key is an error."""


class CopyTable(Table):
    kind: str = "copy"
    constants: bool = True
    slices: bool = False


class SubstitutionTable(Table):
    kind: str
    dictionary: FileName | list[FileName] = ""
    gaps: tuple[str, ...] = ()
    variable: Variable = "x{}"
    separator: Text = " AND "
    other_separators: tuple[Text, ...] = ()
    front: str = ""
    front_separator: Text = " ; "


class EntryTable(Table):
    """One word class in a dictionary file."""

    terms: tuple[str, ...] = ()
    objects: tuple[str, ...] = ()


class Download(Table):
    repo: str = ""
    commit: str = ""


class SampleTable(Table):
    size: Annotated[int, Meta(ge=1, description="a whole number, at least 1")]
    matching: str = ""
    seed: int = 0
    min_length: int = 1
    max_length: int | None = None
    min_depth: int = 0
    max_depth: int | None = None
    rules: tuple[str, ...] = ()


class SplitTable(Table):
    file: FileName = ""
    targets: FileName = ""
    checksum: str | None = None
    targets_checksum: str | None = None
    member: str = ""
    password: str = ""
    input_column: str | None = None
    output_column: str | None = None
    generate: str | SampleTable | None = None


class Category(Table):
    group: str = ""
    description: str = ""


class Group(Table):
    """Word classes that take each lemma with a frame of `seen` and none of `never`."""

    classes: Names
    seen: Names
    never: tuple[str, ...] = ()


class LexiconRules(Table):
    marks: dict[str, Text] = {}
    after: dict[str, list[str]] = {}
    groups: dict[str, Group] = {}


class TaskFile(Table):
    format: int = FORMAT
    extends: FileName = ""
    description: str = ""
    credit: str = ""
    supplied: str = ""
    derived: str = ""
    learned: str = ""
    grammar: FileName = "grammar.lark"
    lexicon: FileName = ""
    start: str | None = None
    programs_file: FileName = ""
    strategy: Strategy | None = None
    learner: Literal["auto", "exact", "gumbel", "weighted"] | None = None
    programs: dict[str, Any] = {}  # Its `kind` decides which of the tables above it is.
    download: Download = field(default_factory=Download)
    splits: dict[str, FileName | SplitTable] = {}
    reference: dict[str, tuple[int | str, ...]] = {}
    set_aside: dict[str, Text] = {}
    categories: dict[str, Category] = {}
    derive_lexicon: LexiconRules | None = None
