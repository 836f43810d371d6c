"""What a new user runs first, on the built-in tasks."""

from timing import process, temporary_folder


def measure():
    with temporary_folder() as root:
        yield process("cpg --help", root, None, 0.4, repeat=3)
        yield process("cpg run", root)
        one = "echo 'jump twice' | cpg predict --model derived/scan/model.json"
        yield process(one, root, "`cpg predict`, one sentence", 0.4, repeat=3)
        process("cpg-data build cogs && rm -r derived", root)  # The download is not timed.
        yield process("cpg run cogs", root, "`cpg run cogs`, from raw files", 10, 1000)
        yield process("cpg train cogs --learner gumbel", root, None, 15)
        yield process("cpg sweep scan", root)
