"""The `cpg` command line."""

from .ask import ask
from .check import check
from .common import new_app
from .deduce import deduce
from .explain import explain
from .induce import induce
from .predict import predict
from .reports import compare, evaluate, score
from .show import show
from .sweep import sweep
from .terminal import run_app
from .train import run, train

app = new_app(
    "Learn exact translators from a grammar and a handful of examples.\n\nExample: cpg run"
)
app.command()(run)
app.command()(train)
app.command()(induce)
app.command()(predict)
app.command("eval")(evaluate)
app.command()(score)
app.command()(compare)
app.command()(explain)
app.command()(show)
app.command()(check)
app.command()(ask)
app.command()(sweep)
app.command()(deduce)


def main() -> None:
    run_app(app)
