import pytest

from cpg_data.tasks.task import load_task


@pytest.fixture(scope="session")
def make_task(tmp_path_factory):
    """A task folder from the text of its files. `grammar_lark` is the file grammar.lark."""

    def make(task_toml, **files):
        folder = tmp_path_factory.mktemp("task")
        for name, text in {"task_toml": task_toml, **files}.items():
            (folder / name.replace("_", ".")).write_text(text)
        return load_task(folder)

    return make
