"""Reads the JSON files of data sets and runs, and says where one is wrong."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from memopro.errors import InputError

MAX_BYTES = 200_000_000  # the trace of an hour's video is about 10 MB


def read_json(path: Path, shape: Any) -> Any:
    """The file's content as `shape`, which is any type that pydantic can check."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES:,} bytes, too large for such a file. Check the path.")
        content = json.loads(path.read_bytes())  # it knows a BOM and UTF-16
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Restore it, or check the path.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path} line {error.lineno}: this is not JSON ({error.msg}). Mend or restore it.") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not JSON text, or is nested too deeply. Mend or restore it.") from None
    return shaped(content, shape, str(path))


def shaped(content: Any, shape: Any, place: str) -> Any:
    try:
        return _adapter(shape).validate_python(content)
    except ValidationError as error:
        problem = error.errors()[0]
        parts = [place, ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")]
        raise InputError(f"{': '.join(filter(None, parts))}. Correct it there.") from None


_adapter = cache(TypeAdapter)
