"""Turns files into a Session: it detects each file's format, groups the files into sessions and reads them."""

import glob
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial

from ctxscope_ingest.errors import InputError, LimitError, UnknownFormatError, UsageError
from ctxscope_ingest.files.copies import find_copies
from ctxscope_ingest.files.documents import Document
from ctxscope_ingest.files.kinds import START_BYTES, why_unreadable
from ctxscope_ingest.files.sources import Bundle, Source, gather
from ctxscope_ingest.formats import cursor
from ctxscope_ingest.formats.base import Format
from ctxscope_ingest.formats.known import FORMATS
from ctxscope_ingest.model import ReadWarning, Session
from ctxscope_ingest.options import ReadOptions
from ctxscope_ingest.reading.carryover import Carryover
from ctxscope_ingest.reading.draft import SessionDraft
from ctxscope_ingest.reading.fields import reporting_bad_counts

DEFAULT_OPTIONS = ReadOptions()
_COUNTS_IN_A_RECORD = 10


@dataclass(eq=False)
class Candidate:
    """The files of one session, not yet read."""

    format: Format
    documents: list[Document]

    @property
    def name(self) -> str:
        """The name of the file nearest the top folder, or of the largest such file."""
        return min(self.documents, key=lambda each: (each.name.count("/"), -each.file.stored_size, each.name)).name

    @property
    def size(self) -> int:
        return sum(document.file.size for document in self.documents)


@dataclass(eq=False)
class Catalogue:
    """The sessions that were found in the given files, and the files that belong to none."""

    name: str
    sessions: list[Candidate] = field(default_factory=list)
    rejected: list[tuple[Bundle, InputError]] = field(default_factory=list)
    unknown: list[Document] = field(default_factory=list)
    """Files of JSON records that no reader knows; a mapping may open them."""

    @property
    def problems(self) -> list[InputError]:
        """Why each rejected file is not a transcript. A file that a reader has since used is left out."""
        return [error for bundle, error in self.rejected if error.file not in bundle.looked_up]

    @property
    def warnings(self) -> list[ReadWarning]:
        return [
            ReadWarning(each.file, each.line, f"left out: {each.cause.removesuffix('.')}") for each in self.problems
        ]

    def error(self) -> InputError:
        """The error that explains why no session was found."""
        errors = [error for _, error in self.rejected]
        unknown = [error for error in errors if isinstance(error, UnknownFormatError)]
        if unknown or len(errors) == 1:
            return (unknown or errors)[0]
        if not errors:
            return InputError(self.name, "it holds no files.")
        return InputError(self.name, f"none of its {len(errors):,} files is a transcript. The first is {errors[0]}")


def load(sources: Source | Sequence[Source], options: ReadOptions = DEFAULT_OPTIONS) -> Session:
    """Reads everything in the sources as one Session. Several sessions of one format become its threads."""
    catalogue = find_sessions(sources, options)
    return read(of_one_format(catalogue), options, catalogue)


def of_one_format(catalogue: Catalogue) -> list[Candidate]:
    """All its sessions. Raises InputError if it has none, or has some that cannot be read together."""
    if not catalogue.sessions:
        raise catalogue.error()
    formats = sorted({candidate.format.name for candidate in catalogue.sessions})
    if len(formats) > 1:
        cause = f"it holds sessions in several formats ({', '.join(formats)}). Name one file, or choose with --format."
        raise InputError(catalogue.name, cause)
    return catalogue.sessions


def find_sessions(sources: Source | Sequence[Source], options: ReadOptions = DEFAULT_OPTIONS) -> Catalogue:
    """Lists the sessions in the sources. It reads only the start of each file."""
    bundles = gather(sources)
    catalogue = Catalogue(", ".join(bundle.name for bundle in bundles))
    for bundle in bundles:
        catalogue.rejected += [(bundle, error) for error in bundle.problems]
        catalogue.sessions += _group(bundle, options, catalogue)
    return catalogue


def _group(bundle: Bundle, options: ReadOptions, catalogue: Catalogue) -> list[Candidate]:
    groups: dict[tuple[Format, str], dict[str, Document]] = {}
    for name in sorted(bundle.files):
        document = Document(bundle.files[name], bundle)
        try:
            with _within_memory(name):
                found = format_of(document, options)
        except InputError as error:
            if isinstance(error, LimitError) and name != error.file and len(bundle.files) > 1:
                raise  # the whole archive is past its limit, not this member
            catalogue.rejected.append((bundle, error))
            if isinstance(error, UnknownFormatError):
                catalogue.unknown.append(document)
        else:
            key = found.session_key(document)
            group = groups.setdefault((found, key), {})
            group[name] = document
            if bundle.folder:
                group |= {other.name: other for other in _companions(document, found, key)}
        document.release()
    return [Candidate(found, [group[name] for name in sorted(group)]) for (found, _), group in groups.items()]


def read(
    candidates: Sequence[Candidate],
    options: ReadOptions,
    catalogue: Catalogue | None = None,
    carryover: Carryover | None = None,
) -> Session:
    """Reads sessions of one format. With their catalogue, the files that it left out become warnings."""
    name = candidates[0].name if len(candidates) == 1 or catalogue is None else catalogue.name
    size = sum(candidate.size for candidate in candidates)
    draft = SessionDraft(candidates[0].format.name, name, options, carryover, size)
    draft.session.files = tuple(document.name for candidate in candidates for document in candidate.documents)
    with _within_memory(name), closing(draft.counter), reporting_bad_counts(partial(_warn_of_count, draft)):
        for candidate in candidates:
            candidate.format.read(_without_copies(candidate.documents, draft), draft)
            for document in candidate.documents:
                document.release()
        session = draft.finish()
    if not session.threads:
        raise _no_calls_error(session)
    if len(candidates) > 1:
        message = f"holds {len(candidates):,} sessions, read as threads of one; `ctxscope scan` lists them apart"
        session.warnings.append(ReadWarning(name, None, message))
    if catalogue:
        session.warnings += catalogue.warnings
    return session


@contextmanager
def _within_memory(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise LimitError(name, "it does not fit in this computer's memory; split it.") from None


def _warn_of_count(draft: SessionDraft, written: str) -> None:
    """A reader may look at one count several times, but it is reported once."""
    warning = ReadWarning(
        draft.file, draft.line, f"the token count {written} is not a valid number, so it was left out"
    )
    if warning not in draft.session.warnings[-_COUNTS_IN_A_RECORD:]:
        draft.warn(warning.message)
        draft.lacks("usage")


def _without_copies(documents: list[Document], draft: SessionDraft) -> list[Document]:
    copies = find_copies(documents)
    for copy, original in copies.items():
        draft.session.warnings.append(ReadWarning(copy.name, None, f"left out: it is a copy of {original.name}"))
    return [document for document in documents if document not in copies]


def _no_calls_error(session: Session) -> InputError:
    cause = f"it was read as {session.format} but holds no model call, so there is no window to show"
    if not session.warnings:
        return InputError(session.name, f"{cause}.")
    first = session.warnings[0]
    return InputError(first.file, f"{cause} ({first.message}).", first.line)


def format_of(document: Document, options: ReadOptions) -> Format:
    if document.file.size and (cause := why_unreadable(document.file.start(START_BYTES))):
        raise InputError(document.name, cause)
    if not document.head:
        raise document.no_records_error()
    if options.mapping is not None:
        from ctxscope_ingest.formats.mapping.reader import FORMAT  # it needs pydantic, which is slow to import

        return FORMAT
    if options.format is not None:
        return _chosen_format(document, options.format)
    if cursor.detect(document):
        raise InputError(document.name, cursor.REFUSAL)
    for known in FORMATS:
        if known.detect(document):
            return known
    keys = ", ".join(key[:30] for key in list(document.head[0])[:8]) or "none"
    raise UnknownFormatError(
        document.name,
        f"this is not a transcript in a known format (its first record's fields: {keys}); "
        "if it is your agent's log, map its fields on the dashboard's Open page or pass --map.",
    )


def _chosen_format(document: Document, name: str) -> Format:
    """A single file is read in the named format. Of several files, only those that are in that format are read."""
    formats = {known.name: known for known in FORMATS}
    if name not in formats:
        raise UsageError(f"There is no format {name!r}. The formats are: {', '.join(sorted(formats))}.")
    if len(document.bundle.files) > 1 and not formats[name].detect(document):
        raise InputError(document.name, f"it is not in the format {name}.")
    return formats[name]


def _companions(document: Document, found: Format, key: str) -> Iterator[Document]:
    bundle, folder = document.bundle, glob.escape(posixpath.dirname(document.name))
    for pattern in found.companions(document):
        for file in bundle.glob(posixpath.join(folder, pattern)):
            other = Document(file, bundle)
            if file.name not in bundle.files and _belongs(other, found, key):
                yield other
            other.release()


def _belongs(document: Document, found: Format, key: str) -> bool:
    try:
        return bool(document.head) and found.detect(document) and found.session_key(document) == key
    except InputError:
        # The user did not give this file. If it was one of the session's, its reader reports it as missing.
        return False
