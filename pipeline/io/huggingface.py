"""Hugging Face datasets, saved in a folder or on the Hub."""

import os
import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from cpg.errors import DataError
from cpg.files import read_blocks, split_lines
from cpg.tables import Dialect, split_rows

from .columns import Record, Wanted
from .records import first_line, frame_records, json_records
from .table import table_records

if TYPE_CHECKING:
    import datasets
    import polars as pl

_BATCH_ROWS = 50_000
_HUB_NAME = re.compile(r"hf:(\w[\w.-]*/\w[\w.-]*)(?:(?::([^:]+))?:([\w.-]+))?")


def is_saved_dataset(folder: str) -> bool:
    return any(Path(folder, file).exists() for file in ("dataset_dict.json", "state.json"))


def saved_records(folder: str, split: str | None, wanted: Wanted) -> Iterator[Record]:
    if not is_saved_dataset(folder):
        raise DataError(f"{folder} is a folder, and not a saved dataset. Name a file in it.")
    import datasets

    try:
        data = datasets.load_from_disk(folder)
    except Exception as problem:  # A damaged folder raises many kinds, with no common base.
        raise DataError(f"Cannot read the dataset {folder}: {first_line(problem)}") from None
    if isinstance(data, dict):
        data = data[_chosen_split(split, data, folder)]
    elif split:
        raise DataError(f"{folder} is a single split. Leave out ':{split}'.")
    return frame_records(_frames(data), folder, wanted)


def hub_records(source: str, wanted: Wanted) -> Iterator[Record]:
    """From version 4 on, `datasets` runs no code from a repository, and never offers to."""
    if not (found := _HUB_NAME.fullmatch(source)):
        raise DataError(f"{source} is not of the form hf:OWNER/NAME[[:CONFIG]:SPLIT].")
    repository, config, split = found.groups()
    try:
        builder = _builder(repository, config)
        name = f"hf:{repository}:{config}" if config else f"hf:{repository}"
        split = _chosen_split(split, builder.config.data_files or builder.info.splits, name)
        for number, record in enumerate(_split_records(builder, split, source, wanted), 1):
            yield *record[:3], number
    except DataError:
        raise
    except Exception as problem:  # As above, and those of the network as well.
        raise DataError(f"Cannot load {source} from the Hub: {first_line(problem)}") from None


def _builder(repository: str, config: str | None) -> "datasets.DatasetBuilder":
    import datasets

    try:
        return datasets.load_dataset_builder(repository, config)
    except ValueError:
        configs = datasets.get_dataset_config_names(repository)
        if config in configs or (config is None and len(configs) == 1):
            raise
        raise DataError(
            f"hf:{repository} has the configs {', '.join(configs)}. "
            f"Choose one as hf:{repository}:CONFIG:SPLIT."
        ) from None


def _split_records(
    builder: "datasets.DatasetBuilder", split: str, source: str, wanted: Wanted
) -> Iterator[Record]:
    import datasets

    options, format = builder.config, builder.info.builder_name
    if format not in ("csv", "json") or getattr(options, "field", None):
        builder.download_and_prepare()
        yield from frame_records(_frames(builder.as_dataset(split)), source, wanted)
        return
    # `datasets` would turn 007 into 7.0, so these files are read as if they were the user's own.
    if not options.data_files:
        raise DataError(f"Cannot reach the Hub to read {source}.")
    downloads = datasets.DownloadManager()
    for url in options.data_files[split]:
        name = f"{source}, file {os.path.basename(url)}"
        for path in downloads.iter_files(downloads.download_and_extract(url)):
            blocks = read_blocks(path, name)
            if format == "json":
                yield from json_records(blocks, name, wanted)
                continue
            dialect = Dialect(options.sep, quoted=options.sep != "\t")
            rows = split_rows(split_lines(blocks, name), dialect, name)
            if options.names:  # The dataset's card names the columns.
                if options.header == 0:
                    next(rows, None)
                rows = chain([(1, list(options.names))], rows)
            headed = bool(options.names) or options.header is not None
            yield from table_records(rows, dialect, name, wanted, headed)


def _chosen_split(split: str | None, splits: Collection[str], name: str) -> str:
    names = list(map(str, splits))
    split = split or (names[0] if len(names) == 1 else "train")
    if split not in names:
        raise DataError(
            f"{name} has no split {split!r}, only {', '.join(names)}. Choose one as {name}:SPLIT."
        )
    return split


def _frames(data: "datasets.Dataset") -> Iterator["pl.LazyFrame"]:
    import polars as pl

    data = data.flatten()
    # A ClassLabel column holds numbers that stand for names, and -1 for none.
    labels = [
        pl.col(name).replace_strict(dict(enumerate(feature.names)), default=None)
        for name, feature in data.features.items()
        if hasattr(feature, "names")
    ]
    for batch in data.with_format("arrow").iter(_BATCH_ROWS):
        yield pl.DataFrame(batch).lazy().with_columns(labels)
