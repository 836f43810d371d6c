"""The `cpg-data` command line."""

from .common import new_app
from .splits import sample, split, stats
from .subsets import export, fewshot
from .tasks import build, init, lexicon, tasks
from .terminal import run_app

app = new_app(
    "Download and parse benchmarks, and select the few examples that teach them.\n\n"
    "Example: cpg-data build cogs"
)
for command in build, fewshot, split, stats, sample, export, lexicon, init, tasks:
    app.command()(command)


def main() -> None:
    run_app(app)
