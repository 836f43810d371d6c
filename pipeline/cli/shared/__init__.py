"""What the commands share: their options, their inputs and their output.

A command imports the rest of what it needs when it runs, so that `--help` is quick.
"""
