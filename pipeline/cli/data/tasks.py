"""The `cpg-data tasks` command."""

from ..shared.options import AsJson
from ..shared.output import print_json, print_table


def tasks(as_json: AsJson = False) -> None:
    """List the built-in tasks.

    Example: cpg-data tasks
    """
    from ...tasks.task import built_in_names, load_task

    described = {name: load_task(name).settings.description for name in built_in_names()}
    if as_json:
        print_json(described)
    else:
        print_table(("Task", "Description"), described.items())
