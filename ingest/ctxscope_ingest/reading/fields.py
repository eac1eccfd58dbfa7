"""Forgiving access to the fields of a record, which may be missing, null or of another type than the format says."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from ctxscope_ingest.limits import MAX_DEPTH

Json = dict[str, Any]

_MAX_COUNT = 10**12
_DAY_OR_MONTH_FIRST = re.compile(r"\d\d?[/.:-]\d\d?[/.:-]")
_YEAR = re.compile(r"(?<![+\d-])\d{4}")
_COMPACT_DATE = re.compile(r"(20\d\d[01]\d[0-3]\d)(\d{6})?")
_DOTNET_TIME = re.compile(r"/Date\((\d+)[^)]*\)/")
_BESIDE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|(?<=[+-]\d{4}) (?:[A-Z]{3,5}|\(.*)$|\[[\w/]+\]$")
"""The name of a zone, which JavaScript, Go and Java write beside its offset."""
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_YEARS = range(1970, 2200)
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}
_report_bad_count: ContextVar[Callable[[str], None] | None] = ContextVar("report_bad_count", default=None)


def as_dict(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_items(value: object) -> list[Any]:
    """A list as it is, and any other value as a list of one."""
    return value if isinstance(value, list) else [value]


def dicts(value: object) -> list[Json]:
    """The items of a list that are JSON objects."""
    return [item for item in as_list(value) if isinstance(item, dict)]


def dig(value: object, *keys: str) -> Any:
    """`dig(record, "message", "usage")`, or None if a step is missing."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def as_json(value: object) -> str:
    return _ENCODER.encode(value)


def as_text(value: object) -> str:
    """A string as it is, "" for null, and anything else as JSON. Safe as a dictionary key."""
    if isinstance(value, str):
        return value
    return "" if value is None else as_json(value)


def as_count(value: object) -> int:
    """A token count, also when written as "1200", "1,200" or 1200.0. A damaged one is reported, and gives 0."""
    if type(value) is int and 0 <= value < _MAX_COUNT:
        return value
    if value is None:
        return 0
    if (count := _whole_number(value)) is not None:
        return count
    if (report := _report_bad_count.get()) and value not in ("", {}, []):
        report(as_json(value)[:40])
    return 0


def as_index(value: object) -> int:
    """Like `as_count`, for a number that is not a count of tokens. Anything else gives 0 and is not reported."""
    return _whole_number(value) or 0


@contextmanager
def reporting_bad_counts(report: Callable[[str], None] | None) -> Iterator[None]:
    """Passes each damaged count to `report`. Every reader gets its counts from `as_count`, so none can miss one.

    A reader that looks ahead passes None, since it will meet each count again at its own line.
    """
    token = _report_bad_count.set(report)
    try:
        yield
    finally:
        _report_bad_count.reset(token)


def _whole_number(value: object) -> int | None:
    if isinstance(value, str) and "intValue" in value:  # some tracers store OpenTelemetry's wrapper as text
        value = dig(decoded(value), "intValue")
    if isinstance(value, str):
        try:
            value = float(value.replace(",", ""))
        except ValueError:
            return None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return int(value) if 0 <= value < _MAX_COUNT else None


def as_flag(value: object) -> bool:
    return value.strip().lower() in ("true", "1", "yes") if isinstance(value, str) else value in (True, 1)


def as_role(value: object) -> str:
    """A role in lower case, with the common synonyms folded into `user`, `assistant` and `tool`."""
    if value in ("assistant", "user"):
        return str(value)
    role = as_text(value).strip().lower()
    return _ROLES.get(role, role)


def as_time(value: object) -> datetime | None:
    """ISO 8601, RFC 2822, or Unix time in seconds to nanoseconds. A time with no zone is taken as UTC."""
    try:
        if isinstance(value, str):
            time = _time_from_text(value.strip())
        else:
            time = _time_from_number(float(value)) if type(value) is int or type(value) is float else None
    except (ValueError, ArithmeticError, OSError):
        return None
    # Go and .NET write the year 1 for a time that was never set.
    return time if time and time.year in _YEARS else None


def decoded(value: object) -> Any:
    """Parses a value that a logger stored as JSON text, even twice over. Other values come back unchanged."""
    for _ in range(2):
        if not isinstance(value, str) or value.lstrip()[:1] not in ("{", "[", '"'):
            break
        try:
            value = _parsed(value)
        except (ValueError, RecursionError):
            break
    return value


def is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        containers = (
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        )
        level = [child for children in containers for child in children if isinstance(child, dict | list)]
        if not level:
            return False
    return True


def _parsed(text: str) -> object:
    value = json.loads(text)
    return text if text.count("[") + text.count("{") > MAX_DEPTH and is_too_deep(value) else value


def _time_from_number(seconds: float) -> datetime | None:
    while 1e11 < seconds < 1e30:
        seconds /= 1000
    return datetime.fromtimestamp(seconds, UTC) if seconds > 0 else None


def _time_from_text(text: str) -> datetime | None:
    if text[4:5] == "-":
        pass  # as nearly every log writes it
    elif compact := _COMPACT_DATE.fullmatch(text):
        text = f"{compact[1]}T{compact[2] or '00'}"
    elif dotnet := _DOTNET_TIME.fullmatch(text):
        return _time_from_number(int(dotnet[1]) / 1000)
    elif text.replace(".", "", 1).isdigit():
        return _time_from_number(float(text))
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        from dateutil import parser  # slow to import, and few logs need it

        # 01/02/2026 may be in January or February, and a wrong date picks a wrong price.
        if not 10 <= len(text) <= 100 or _DAY_OR_MONTH_FIRST.match(text) or not _YEAR.search(text):
            return None
        # A zone that has only a name, such as PST, is taken as UTC too: the gaps between calls stay right.
        time = parser.parse(_BESIDE_OFFSET.sub("", text), tzinfos=lambda _, offset: offset or 0)
    if time.tzinfo is UTC:
        return time
    return time.replace(tzinfo=UTC) if time.tzinfo is None else time.astimezone(UTC)
