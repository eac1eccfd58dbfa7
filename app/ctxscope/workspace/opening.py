"""From what the user gave to a session: paths, samples and messages."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from ctxscope.samples import load_sample
from ctxscope_ingest import loading
from ctxscope_ingest.errors import InputError, UsageError
from ctxscope_ingest.files.sources import Upload
from ctxscope_ingest.model import Session
from ctxscope_ingest.options import ReadOptions

Reader = Callable[[ReadOptions], Session]
"""Reads one input, and can read it again under other options."""

SAMPLE_PREFIX = "sample:"

_SOURCES = (str, os.PathLike, Upload)


def reader_of(given: object) -> Reader:
    """For a file, a folder, an archive, several of them, `sample:NAME`, or messages in memory."""
    if isinstance(given, str) and given.startswith(SAMPLE_PREFIX):
        return partial(_read_sample, given.removeprefix(SAMPLE_PREFIX))
    if isinstance(given, _SOURCES):
        return partial(loading.load, given)
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise UsageError(f"Expected a path or a list of messages, not a {type(given).__name__}.")
    listed: list[Any] = [given] if isinstance(given, Mapping) else list(given)
    if not listed:
        raise UsageError("The list of files or messages is empty.")
    return partial(loading.load, listed if all(isinstance(each, _SOURCES) for each in listed) else _as_file(listed))


def _as_file(messages: list[object]) -> Upload:
    """As the same messages would be saved, so that both give the same result."""
    try:
        return Upload("messages", to_json(messages, bytes_mode="base64", fallback=str))
    except PydanticSerializationError as error:
        raise InputError("messages", f"they cannot be written as JSON ({error}).") from error


def _read_sample(name: str, options: ReadOptions) -> Session:
    """A format or mapping that was chosen for the user's own log does not apply to a sample."""
    return load_sample(name, replace(options, format=None, mapping=None))
