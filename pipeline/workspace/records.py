"""The JSON records in `derived/`, and the one test of whether a derived file is stale.

Whatever is derived is recorded with a stamp: a hash of the toolkit's version, of the inputs that it
was made from, and of the bytes of the files that were made. It is up to date for as long as
`stamp` gives that value again. So a changed input and a damaged or missing file look alike.
"""

import json
from pathlib import Path
from typing import Any

from cpg.files import write_json
from cpg.model.store import digest
from cpg.tables import without_sheet
from cpg.version import VERSION

from ..io.download import sha256_of

Record = dict[str, Any]


def stamp(inputs: object, *files: Path) -> str:
    hashes = [sha256_of(file) for file in map(without_sheet, files) if file.is_file()]
    return digest([VERSION, inputs, hashes])


def is_fresh(record: Record, inputs: object, *files: Path) -> bool:
    return record.get("stamp") == stamp(inputs, *files)


def write_record(path: Path, record: Record) -> None:
    write_json(path, record | {"checksum": digest(record)})


def read_record(path: Path) -> Record:
    """Empty if the file is missing or damaged, so that what it recorded is made again."""
    try:
        record: Record = json.loads(path.read_text(encoding="utf-8"))
        return record if record.pop("checksum") == digest(record) else {}
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return {}
