"""Files, folders, uploads and archives as bundles of named files. Nothing is unpacked to disk."""

import fnmatch
import io
import os
import posixpath
import re
import tarfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from ctxscope_ingest.errors import InputError, LimitError
from ctxscope_ingest.files.opencode_database import stored_sessions
from ctxscope_ingest.files.sqlite import MAGIC as SQLITE
from ctxscope_ingest.files.streams import SourceFile, UnpackLimit
from ctxscope_ingest.limits import MAX_MEMBERS

_CLUTTER = {".git", ".DS_Store", "__MACOSX", "__pycache__", "node_modules", ".venv", "Thumbs.db"}
# Codex sorts its files into a folder for each day, and one session may have files in several.
_IN_DAY_FOLDER = re.compile(r"/\d{4}/\d\d/\d\d/rollout-[^/]*$")
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_TAR_MAGIC = slice(257, 262)
_DATABASE = re.compile(r"\.(?:db|sqlite3?)(?:\.\w+)?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Upload:
    """A file that is already in memory. Its name may hold folders."""

    name: str
    data: bytes = field(repr=False)


Source = str | os.PathLike[str] | Upload


@dataclass(eq=False)
class Bundle:
    """Files that may refer to each other."""

    name: str
    files: dict[str, SourceFile] = field(default_factory=dict)
    """The files that the user gave, by name."""
    folder: Path | None = None
    """If the user named single files, this is the folder that their names are relative to."""
    reach: tuple[Path, ...] = ()
    """The folders of the named files. Other files of their sessions may be looked for there, and nowhere else."""
    problems: list[InputError] = field(default_factory=list)
    looked_up: set[str] = field(default_factory=set)
    searched: set[str] = field(default_factory=set)
    """The patterns that were looked for in `folder`. A file that matches one later may be a new part of a session."""

    def get(self, name: str) -> SourceFile | None:
        """Finds a file that a transcript refers to. It never returns one from outside what the user gave."""
        name = posixpath.normpath(name.replace("\\", "/"))
        self.looked_up.add(name)
        if name in self.files or self.folder is None:
            return self.files.get(name)
        path = self.folder / name
        return on_disk(path, name) if any(_is_inside(path, folder) for folder in self.reach) else None

    def glob(self, pattern: str) -> list[SourceFile]:
        if self.folder is None:
            names = fnmatch.filter(self.files, pattern)
        elif pattern.startswith("/") or (".." in pattern.split("/") and not self._reaches(pattern)):
            names = []
        else:
            self.searched.add(pattern)
            names = [Path(os.path.relpath(path, self.folder)).as_posix() for path in self.folder.glob(pattern)]
        return [file for name in sorted(names) if (file := self.get(name))]

    def _reaches(self, pattern: str) -> bool:
        place = Path(os.path.normpath(Path(self.folder or "", pattern)))
        return any(place.is_relative_to(folder) for folder in self.reach)

    def include(self, file: SourceFile) -> None:
        """Adds a file, or an archive's members. Two files of one name are both kept."""
        try:
            members = _members(file)
        except InputError as error:
            self.problems.append(error)
            return
        for member in members:
            if member.name in self.files:
                member.name = f"{len(self.files)}/{member.name}"
            self.files[member.name] = member

    def open_databases(self, *, any_name: bool) -> None:
        """Puts the sessions of each OpenCode database in its place. Unless `any_name`, it must be named like one."""
        for name in [name for name in self.files if any_name or _DATABASE.search(name)]:
            if name not in self.files:
                continue
            try:
                if self.files[name].start(len(SQLITE)) != SQLITE:
                    continue
            except InputError:
                continue  # the same fault is reported when the file is read
            try:
                sessions = stored_sessions(self.files[name], self.get(f"{name}-wal"))
            except InputError as error:
                self.problems.append(error)
                sessions = []
            if sessions is not None:
                for suffix in ("", "-wal", "-shm"):
                    self.files.pop(name + suffix, None)
                self.files |= {session.file.name: session.file for session in sessions}


def gather(sources: Source | Sequence[Source]) -> list[Bundle]:
    """A bundle for each folder, one for all named files together and one for all uploads."""
    listed = [sources] if isinstance(sources, str | os.PathLike | Upload) else list(sources)
    uploads = [source for source in listed if isinstance(source, Upload)]
    named = [source for source in listed if not isinstance(source, Upload)]
    paths = [_existing(source) for source in named if not is_in_database(source)]
    bundles = [_from_folder(path) for path in paths if path.is_dir()]
    if files := [path for path in paths if not path.is_dir()]:
        bundles.append(_from_files(files))
    if uploads:
        bundle = Bundle(uploads[0].name if len(uploads) == 1 else f"{len(uploads)} uploaded files")
        for upload in uploads:
            bundle.include(_in_memory(_relative(upload.name), upload.data, UnpackLimit(upload.name)))
        bundle.open_databases(any_name=len(bundle.files) <= len(uploads))
        bundles.append(bundle)
    return bundles + [_from_database(Path(source).expanduser()) for source in named if is_in_database(source)]


def is_in_database(source: str | os.PathLike[str]) -> bool:
    """Whether a path names one session of a database, as in `opencode.db/ses_123`."""
    database = Path(source).parent
    return bool(_DATABASE.search(database.name)) and os.path.isfile(os.path.expanduser(database))  # noqa: PTH111, PTH113


def _from_database(path: Path) -> Bundle:
    (bundle,) = gather(path.parent)
    name = f"{bundle.name}/{path.name}"
    if name not in bundle.files:
        raise bundle.problems[0] if bundle.problems else InputError(bundle.name, f"it holds no session {path.name}.")
    return Bundle(name, {name: bundle.files[name]})


def _existing(source: str | os.PathLike[str]) -> Path:
    try:
        path = Path(source).expanduser()
        path.stat()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(os.fspath(source), f"cannot be opened: {getattr(error, 'strerror', error)}.") from error
    return path


def _from_files(given: list[Path]) -> Bundle:
    paths = list(dict.fromkeys(path.parent.resolve() / path.name for path in given))
    folder = Path(os.path.commonpath([path.parent for path in paths]))
    bundle = Bundle(_relative(paths[0].name) if len(paths) == 1 else f"{len(paths)} files")
    reach = set()
    for path in paths:
        file = on_disk(path, _relative(path.relative_to(folder).as_posix())) if path.is_file() else _from_pipe(path)
        bundle.include(file)
        if path.is_file() and bundle.files.get(file.name) is file:
            reach.add(path.parents[3] if _IN_DAY_FOLDER.search(path.as_posix()) else path.parent)
    if reach:
        bundle.folder, bundle.reach = folder, tuple(reach)
    bundle.open_databases(any_name=len(bundle.files) <= len(paths))
    return bundle


def _from_pipe(path: Path) -> SourceFile:
    """Reads a pipe into memory, because telling the format and then parsing reads a file twice."""
    allowance = UnpackLimit(str(path))
    try:
        with path.open("rb") as stream:
            return _in_memory(path.name, stream.read(allowance.left + 1), allowance)
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}.") from error


def _from_folder(folder: Path) -> Bundle:
    bundle = Bundle(_relative(folder.resolve().name) or str(folder))

    def note_unlisted(error: OSError) -> None:
        bundle.problems.append(InputError(str(error.filename), f"cannot be listed: {error.strerror}."))

    for parent, folders, names in os.walk(folder, onerror=note_unlisted):
        folders[:] = sorted(set(folders) - _CLUTTER)
        links = (name for name in folders if Path(parent, name).is_symlink())
        for path in (Path(parent, name) for name in sorted({*names, *links} - _CLUTTER)):
            name = _relative(path.relative_to(folder).as_posix())
            if path.is_file() and (not path.is_symlink() or _is_inside(path, folder)):
                bundle.files[name] = on_disk(path, name)
            else:
                bundle.problems.append(InputError(name, "it is a link out of the folder, or not a regular file."))
    bundle.open_databases(any_name=False)
    return bundle


def _is_inside(path: Path, folder: Path) -> bool:
    try:
        return path.resolve().is_relative_to(folder.resolve()) and path.is_file()
    except (OSError, ValueError, RuntimeError):
        return False


def _relative(name: str) -> str:
    printable = name.encode(errors="replace").decode()
    return "/".join(part for part in printable.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def on_disk(path: Path, name: str) -> SourceFile:
    return SourceFile(name, path.stat().st_size, lambda: path.open("rb", buffering=0), UnpackLimit(name), path=path)


def _in_memory(name: str, data: bytes, allowance: UnpackLimit) -> SourceFile:
    return SourceFile(name, len(data), partial(io.BytesIO, data), allowance)


def _members(file: SourceFile) -> list[SourceFile]:
    # A database on disk is read a session at a time, so the limit on size is for each session.
    if (file.path and _DATABASE.search(file.name) and file.start(len(SQLITE)) == SQLITE) or not file.size:
        return [file]
    start = file.start(_TAR_MAGIC.stop)
    if start.startswith(_ZIP):
        members = _zip_members(file)
    elif start[_TAR_MAGIC] == b"ustar":
        members = _tar_members(file)
    else:
        return [file]
    return [member for member in members if not _is_clutter(member.name)]


def _is_clutter(name: str) -> bool:
    return any(part in _CLUTTER or part.startswith("._") for part in name.split("/"))


def _check_member_count(archive: SourceFile, count: int) -> None:
    if count > MAX_MEMBERS:
        raise LimitError(archive.name, f"it has more than the limit of {MAX_MEMBERS:,} members; split it.")


def _zip_members(file: SourceFile) -> Iterable[SourceFile]:
    try:
        with file.open_stored() as stream:
            archive = zipfile.ZipFile(io.BytesIO(stream.read()))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(file.name, f"it is a damaged zip archive ({error}).") from error
    entries = archive.infolist()
    _check_member_count(file, len(entries))
    # zipfile never yields more than a member's declared size, so the declared sizes are a safe bound.
    UnpackLimit(file.name).spend(sum(entry.file_size for entry in entries))

    def open_member(entry: zipfile.ZipInfo) -> IO[bytes]:
        # zipfile unpacks bzip2 and LZMA in pieces of unbounded size, whatever size the member declares.
        if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            with suppress(RuntimeError):
                return archive.open(entry)
        raise InputError(entry.filename, "it is encrypted or packed by a method other than deflate; unzip it.")

    allowance = UnpackLimit(file.name)
    return [
        SourceFile(_relative(entry.filename), entry.file_size, partial(open_member, entry), allowance)
        for entry in entries
        if not entry.is_dir()
    ]


def _tar_members(file: SourceFile) -> Iterator[SourceFile]:
    declared, allowance = UnpackLimit(file.name), UnpackLimit(file.name)
    try:
        with file.open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            for count, entry in enumerate(archive, 1):
                _check_member_count(file, count)
                declared.spend(entry.size)
                if entry.isfile() and (content := archive.extractfile(entry)):
                    yield _in_memory(_relative(entry.name), content.read(), allowance)
    except tarfile.TarError as error:
        raise InputError(file.name, f"it is a damaged tar archive ({error}).") from error
