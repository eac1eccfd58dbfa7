"""A followed session is what a fresh read gives, wherever its files are cut and whatever happens to them."""

import gc
import json
import random
import re
from copy import copy

import pytest

from ctxscope_ingest.errors import InputError
from ctxscope_ingest.files import records
from ctxscope_ingest.files.sources import Upload
from ctxscope_ingest.following import Follower, can_follow
from ctxscope_ingest.loading import find_sessions, load
from ctxscope_ingest.model import Block
from ctxscope_ingest.options import ReadOptions
from ctxscope_ingest.session_files import SessionFiles
from ctxscope_ingest.sizing import tokens
from ctxscope_ingest.sizing.reconciling import estimators
from tests.growing_transcripts import SESSION, claude_files, codex_files, lines_of, steady
from tests.shared_data import SHARED, truth

LARGEST_REAL = 800_000
ID = re.compile(r"(?:(?<=Block\(id=)|(?<=Event\(id=)|(?<=, origin=)|(?<=, cause=)|(?<=, anchor=))(\d+)")


def plain(session):
    """Every field and warning of a session, in a form that compares by value. An id becomes its rank in its thread."""
    lines, used = list(map(repr, [session, *session.warnings])), set()
    for thread in session.threads:
        text = "\n".join(map(repr, [thread, *thread.log]))
        ranks = {number: rank for rank, number in enumerate(sorted(set(ID.findall(text)), key=int))}
        assert used.isdisjoint(ranks)
        used.update(ranks)
        lines += ID.sub(lambda found, ranks=ranks: f"#{ranks[found[1]]}", text).split("\n")
    return lines


def outcome(read):
    try:
        return plain(read())
    except InputError as error:
        return str(error)


def append(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)


def assert_followed_exactly(folder, files, rng, cuts):
    """The files grow side by side, cut at any byte, at the end of a line, or just before one. The first is followed."""
    pieces = {}
    for name, data in files.items():
        anywhere = [rng.randrange(len(data)) for _ in range(max(cuts * len(data) // sum(map(len, files.values())), 1))]
        ends = sorted(rng.choice([at, at, data.find(b"\n", at) + 1, max(data.find(b"\n", at), 0)]) for at in anywhere)
        pieces[name] = [data[start:end] for start, end in zip([0, *ends], [*ends, len(data)], strict=True)]
    turns = [name for name in files for _ in pieces[name]]
    rng.shuffle(turns)
    path = folder / next(iter(files))
    follower, seen, earlier, as_read = Follower(path), None, [], []
    for name in turns:
        append(folder / name, pieces[name].pop(0))
        fresh = outcome(lambda: load(path))
        assert follower.has_changed() or fresh == seen
        assert outcome(lambda: earlier.append(follower.read()) or earlier[-1]) == fresh
        if isinstance(fresh, list):
            as_read.append(fresh)
        seen = fresh
    assert not follower.has_changed()
    assert list(map(plain, earlier[::5])) == as_read[::5]


@pytest.fixture(params=[500, 0], ids=["refitted at every call", "refitted seldom"])
def any_fit(request, monkeypatch):
    """A short session then keeps its sizes from read to read, as a long one does."""
    monkeypatch.setattr(estimators, "_LONG_SESSION", request.param)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("script", [claude_files, codex_files])
def test_scripted_sessions_cut_at_random_bytes(tmp_path, script, seed, any_fit):
    rng = random.Random(seed)
    assert_followed_exactly(tmp_path, script(rng), rng, cuts=20)


@pytest.mark.parametrize("name", truth("claude-code/", "codex/", "pi/", "anthropic-log/"))
def test_real_sessions_cut_at_random_bytes(tmp_path, name, monkeypatch):
    monkeypatch.setattr(estimators, "_LONG_SESSION", 0)
    (candidate, *_) = find_sessions(SHARED / "corpus" / name).sessions
    if candidate.size > LARGEST_REAL:
        pytest.skip("it would take too long")
    first = sorted(candidate.documents, key=lambda document: document.name != candidate.name)
    files = {document.name: document.file.path.read_bytes() for document in first}
    assert_followed_exactly(tmp_path, files, random.Random(name), cuts=4)


@pytest.fixture
def path(tmp_path):
    return steady(40).save(tmp_path / f"{SESSION}.jsonl")


def next_call(calls=40, text="日本語"):
    return lines_of(steady(calls + 1, last=text).records[-2:])


def test_a_line_cut_at_every_byte_of_a_character(path):
    follower, data = Follower(path), next_call()
    at = data.index("日".encode())
    for piece in (data[:at], data[at : at + 1], data[at + 1 : at + 2], data[at + 2 : at + 3]):
        append(path, piece)
        session = follower.read()
        assert (len(session.main.calls), session.gaps, plain(session)) == (40, ("end",), plain(load(path)))
    append(path, data[at + 3 :])
    session = follower.read()
    assert (len(session.main.calls), session.gaps, session.warnings) == (41, (), [])


@pytest.mark.parametrize("newline_comes_later", [False, True])
@pytest.mark.parametrize("script", [claude_files, codex_files])
def test_only_new_lines_are_parsed_and_only_new_text_is_counted(tmp_path, monkeypatch, script, newline_comes_later):
    name, data = next(iter(script(random.Random(1)).items()))
    lines = data.splitlines(keepends=True)
    cut = sum(map(len, lines[:-3])) - newline_comes_later
    append(tmp_path / name, data[:cut])
    follower, parsed, counted = Follower(tmp_path / name), set(), []
    follower.read()
    parse, count = records.from_json, tokens.count
    monkeypatch.setattr(records, "from_json", lambda line, **options: parsed.add(line) or parse(line, **options))
    monkeypatch.setattr(tokens, "count", lambda text, name: counted.append(text) or count(text, name))

    append(tmp_path / name, data[cut:])
    follower.read()

    assert len(lines) > 120
    assert parsed - set(lines[:60]) == set(lines[-3:]) - set(lines[:60])  # the first ones tell the format
    assert len(counted) <= 3


@pytest.mark.parametrize("script", [claude_files, codex_files])
def test_a_long_sessions_earlier_calls_are_shared_with_the_last_read(tmp_path, monkeypatch, script):
    monkeypatch.setattr(estimators, "_sample", lambda step: None)  # as if the fit had come to rest
    name, data = next(iter(script(random.Random(1)).items()))
    cut = sum(map(len, data.splitlines(keepends=True)[:-3]))
    append(tmp_path / name, data[:cut])
    follower = Follower(tmp_path / name)
    before = follower.read().main.calls
    append(tmp_path / name, data[cut:])

    session = follower.read()

    assert len(before) > 30
    assert [old is new for old, new in zip(before, session.main.calls, strict=False)].count(False) == 2
    assert plain(session) == plain(load(tmp_path / name))


def test_reading_again_and_again_holds_no_more_blocks(path):
    def blocks():
        gc.collect()
        return sum(type(each) is Block for each in gc.get_objects())

    follower, held = Follower(path), []
    for _ in range(2):
        for _ in range(10):
            append(path, lines_of([{"type": "ai-title", "aiTitle": "Fees"}]))
            follower.read()
        held.append(blocks())
    assert held[1] <= held[0]


@pytest.mark.parametrize("more", [b"", b"\n"])
def test_a_file_that_was_edited_in_place_is_read_afresh(path, more):
    follower = Follower(path)
    follower.read()
    path.write_bytes(path.read_bytes().replace(b"question 30", b"QUESTION 30") + more)
    assert plain(follower.read()) == plain(load(path))


@pytest.mark.parametrize("between", [b"\n", b"\r\n", b" ", b"", b"junk\n"])
def test_what_follows_a_record_that_had_no_newline(path, between):
    path.write_bytes(path.read_bytes().rstrip())
    follower = Follower(path)
    for piece in (b"", between[:1], between[1:], next_call(40), next_call(41)):
        append(path, piece)
        assert plain(follower.read()) == plain(load(path))


def test_an_earlier_session_stays_as_it_was(path):
    follower = Follower(path)
    first = follower.read()
    before = plain(first)
    append(path, next_call())
    assert len(follower.read().main.calls) == 41
    assert plain(first) == before


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"question 30", b"QUESTION 30"),
        lambda data: data.replace(b"question 30", b"QUESTION 30") + next_call(),
        lambda data: data.decode().encode("utf-16"),
        lambda data: next(iter(codex_files(random.Random(0)).values())),
    ],
    ids=["truncated", "edited", "edited and grown", "encoded again", "another format"],
)
def test_a_rewritten_file_is_read_afresh(path, rewrite):
    follower = Follower(path)
    follower.read()
    other = path.with_name("other")
    other.write_bytes(rewrite(path.read_bytes()))
    other.replace(path)
    assert follower.has_changed()
    assert plain(follower.read()) == plain(load(path))


def test_a_deleted_file_is_an_error_until_it_is_back(path):
    follower, data = Follower(path), path.read_bytes()
    follower.read()
    path.unlink()
    assert follower.has_changed()
    with pytest.raises(InputError, match=path.name):
        follower.read()
    assert not follower.has_changed()
    path.write_bytes(data + next_call())
    assert follower.has_changed()
    assert len(follower.read().main.calls) == 41


def test_a_sub_agents_files_are_a_change_and_another_session_is_none(path):
    follower = Follower(path)
    follower.read()
    steady(3, session="other").save(path.with_name("other.jsonl"))
    steady(3, session="other", agent="b").save(path.with_name("agent-b.jsonl"))
    assert not follower.has_changed()

    child = steady(3, agent="a").save(path.with_suffix("") / "subagents" / "agent-a.jsonl")
    assert follower.has_changed()
    assert [len(thread.calls) for thread in follower.read().threads] == [40, 3]

    child.with_suffix(".meta.json").write_text(json.dumps({"agentType": "Explore"}))
    assert follower.has_changed()
    assert follower.read().threads[1].title == "Explore"

    child.unlink()
    assert follower.has_changed()
    assert len(follower.read().threads) == 1


def test_one_session_of_a_folder(path):
    other = steady(3, session="other").save(path.with_name("other.jsonl"))
    catalogue = find_sessions(path.parent)
    follower = Follower(path.parent, only=SessionFiles(catalogue.sessions[0], catalogue))
    append(other, b"\n")
    assert not follower.has_changed()
    append(path, next_call())
    assert follower.has_changed()
    assert plain(follower.read()) == plain(load(path))


def test_an_interrupted_read_spoils_nothing(path):
    def interrupt(share, activity):
        raise KeyboardInterrupt

    follower = Follower(path)
    follower.read()
    append(path, next_call())
    with pytest.raises(KeyboardInterrupt):
        follower.read(ReadOptions(progress=interrupt))
    assert follower.has_changed()
    assert plain(follower.read(ReadOptions())) == plain(load(path))


def test_copies_and_other_options(path):
    first, options = Follower(path), ReadOptions(tokenizer="cl100k_base")
    first.read()
    second = copy(first)
    append(path, next_call())
    first.read()
    assert (first.has_changed(), second.has_changed()) == (False, True)
    assert plain(second.read(options)) == plain(load(path, options))


def test_only_files_on_disk_can_be_followed(path):
    upload = Upload(path.name, path.read_bytes())
    assert [can_follow(each) for each in ([path], [path.parent], [upload], [path, upload], [])] == [1, 1, 0, 0, 0]
