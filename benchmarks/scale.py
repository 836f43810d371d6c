"""Half a million rows, few of which share a shape, through the commands that stream."""

from timing import process, temporary_folder
from workloads import write_task

ROWS = 500_000


def measure():
    with temporary_folder() as root:
        write_task(root, ROWS)
        for command, arguments in (
            ("cpg-data build", "t"),
            ("cpg-data fewshot", "t"),
            ("cpg predict", "--model m.json inputs.txt > predicted.txt"),
            ("cpg score", "t predicted.txt --split test"),
        ):
            yield process(f"{command} {arguments}", root, f"`{command}`", most_megabytes=1000)
        process("cmp predicted.txt a.txt", root)
