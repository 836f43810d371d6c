"""The sizes past which input is refused. docs/limits.md lists them."""

SENTENCE_WORDS = 20_000
SENTENCE_CHARACTERS = 500_000
FOREST_EDGES = 300_000
FOREST_EDGES_A_WORD = 50  # Allowed on top of those.
TIED_CHOICES = 50_000  # Ways to build a phrase, beyond the first, among the best parses.
TIED_STEPS = 1_000_000  # In all the tied parses of a sentence that are compared.
PATTERN_SIZE = 100_000
PATTERN_SECONDS = 1.0  # For one match.
SPLIT_SECONDS = 5.0  # For all the ways to split one sentence.
OUTPUT_CHARACTERS = 10_000_000
WEIGHTED_WORDS = 60
WEIGHTED_CHARACTERS = 5_000
WEIGHTED_MODULES = 1_500
TREE_DEPTH = 200  # Of an output that is read as a tree.
LINE_CHARACTERS = 1 << 24
SAMPLE_WORDS = 300
SAMPLE_WAYS = 2_000_000  # To build the phrases of all the lengths that are sampled.
SPLIT_ROWS = 1_000_000
PROGRAMS_CHARACTERS = 20_000_000
GRAMMAR_RULES = 50_000
SEARCH_SECONDS = 60.0
INDUCTION_SECONDS = 300.0
CACHE_ENTRIES = 50_000
CACHED_WORDS = 100  # Longer sentences are not cached, so a cache's size is bounded in bytes too.
