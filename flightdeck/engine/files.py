"""Reading users' text files, and writing ours atomically."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flightdeck.engine.errors import InputError
from flightdeck.engine.messages import msg

MAX_INPUT_BYTES = 8 * 1024 * 1024
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "latin_1"]
_COLOUR = re.compile("\x1b\\[[0-9;]*[mK]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff\ufffe\uffff]")


def read_input(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_INPUT_BYTES + 1)
    except OSError as error:
        raise InputError(
            msg("cannot be read: {strerror}", strerror=error.strerror), msg("Check the path."), path
        ) from None
    if len(data) > MAX_INPUT_BYTES:
        raise InputError(
            msg("is larger than 8 MiB"), msg("Check that this is the file you meant."), path
        )
    return data


def to_text(data: bytes) -> str:
    """A user's file as text, with Unix line ends and plain spaces."""
    from charset_normalizer import from_bytes

    # The threshold lets any content through, as only the choice of an encoding is wanted.
    decodings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=99, preemptive_behaviour=False)
    text = str(decodings.best())
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").rstrip("\x1a")


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def printable(text: str) -> str:
    """One line with no control character, so that users' text cannot steer a terminal."""
    return _CONTROL.sub(
        lambda found: " " if found[0].isspace() else "\ufffd", _COLOUR.sub("", text)
    )


def write_atomically(path: Path, content: str | bytes) -> None:
    """Whole or not at all."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        draft.write_bytes(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Around the writing of a file that the user named, whose folder it makes."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(
            msg("cannot be written: {strerror}", strerror=error.strerror),
            msg("Choose another path."),
            path,
        ) from None


def write_json(path: Path, document: object, indent: int | None = 2) -> None:
    write_atomically(path, json.dumps(document, indent=indent, allow_nan=False) + "\n")


def read_json(path: Path, schema: int) -> dict[str, Any]:
    """A document of ours, in format `schema` or an older one."""
    try:
        document = json.loads(path.read_bytes())
        found = int(document["schema"])
    except OSError as error:
        raise InputError(
            msg("cannot be read: {strerror}", strerror=error.strerror), msg("Check the path."), path
        ) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            msg("is damaged"), msg("Restore it from a copy, or remove it."), path
        ) from None
    if found > schema:
        raise InputError(
            msg("has schema {found}, newer than {schema}", found=found, schema=schema),
            msg("Upgrade flightdeck."),
            path,
        )
    return dict(document)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def held_alone(folder: Path, problem: str) -> Iterator[None]:
    """Raises InputError with this problem if another process holds the folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(problem, msg("Wait for it to end."), folder) from None
        yield
    finally:
        os.close(descriptor)
