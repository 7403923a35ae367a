"""Reading and writing files, so that a failure leaves earlier output whole."""

import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

from rulepeak.errors import FileError, LimitError


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's contents, unless there are more than `limit` bytes."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > limit:
        raise LimitError(f"{path} is larger than the limit of {limit / 2**20:g} MB.")
    return content


def write_files(
    contents: Mapping[Path, str | Iterable[str]], *, inputs: Iterable[Path | str | None] = ()
) -> None:
    """Write all the files as UTF-8, or none. None of `inputs` is ever overwritten."""
    sources = [Path(source) for source in inputs if source and Path(source).exists()]
    for path in contents:
        if path.exists() and any(path.samefile(source) for source in sources):
            raise FileError(f"{path} is an input of this command. Choose another --out.")
    drafts = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}") for path in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("x", encoding="utf-8", newline="") as file:
                file.writelines([content] if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
