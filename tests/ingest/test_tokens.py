import base64
import hashlib
import os
import random
import sys

import pytest

from ctxscope_ingest.errors import UsageError
from ctxscope_ingest.loading import load
from ctxscope_ingest.options import ReadOptions
from ctxscope_ingest.sizing import counter, counting_process, tokens
from ctxscope_ingest.sizing.sizes import parse_size
from tests.claude_transcript import Transcript, tool_use, words
from tests.growing_transcripts import steady

PUBLISHED_BY_TIKTOKEN = {
    "o200k_base": "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
    "cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
}


@pytest.mark.parametrize("name", tokens.TOKENIZERS)
def test_the_packaged_vocabulary_and_pattern_are_tiktokens(name, monkeypatch):
    from tiktoken_ext import openai_public

    loaded = tokens.encoding(name)
    numbered = enumerate(loaded.decode_tokens_bytes(range(loaded.n_vocab)))
    published = b"".join(b"%b %d\n" % (base64.b64encode(token), rank) for rank, token in numbered)
    assert hashlib.sha256(published).hexdigest() == PUBLISHED_BY_TIKTOKEN[name]
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *args, **kwargs: {})
    assert tokens.published_pattern(name) == getattr(openai_public, name)()["pat_str"]


@pytest.mark.parametrize("name", tokens.TOKENIZERS)
def test_the_faster_pattern_gives_the_tokens_of_the_published_one(name):
    rng, published = random.Random(0), tokens.with_pattern(name, tokens.published_pattern(name))
    pieces = [*" \t\r\n\u00a0\u3000/=_'語É\u0301\u088f", "   ", "'s", "'LL", "word", "Word", "HTTP", "12345", "🧠"]
    for _ in range(3_000):
        text = "".join(rng.choices(pieces, k=12))
        assert tokens.encoding(name).encode_ordinary(text) == published.encode_ordinary(text)


def test_special_token_text_counts_as_ordinary_text():
    assert tokens.count("<|endoftext|>") > 1


def test_a_million_spaces_are_counted():
    assert tokens.count(" " * 1_000_000) == 10 * tokens.count(" " * 100_000)


def count_many(name, between=lambda counting: None):
    """The counts of a large input, and those of each text alone."""
    edges = ["", " ", "\n", "  \n ", "'s", "123", "語", "\0"]
    texts = [before + f"line {n}" * n + after for n in range(20) for before in edges for after in edges]
    texts += ["<|endoftext|>", " " * 250_000, "\ud83d"]
    counting = counter.TokenCounter(name, counter.LARGE_INPUT)
    for at, text in enumerate([*texts, *texts]):
        counting.add(text)
        if at == len(texts) // 2:
            between(counting)
    return counting.finish(), {text: len(tokens.encoding(name).encode_ordinary(text)) for text in texts[:-2]}, texts


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(counter, "_BATCH", 2_000)


@pytest.mark.parametrize("name", tokens.TOKENIZERS)
def test_a_large_input_is_counted_by_another_process(name, small_batches, monkeypatch):
    count = tokens.count
    monkeypatch.setattr(tokens, "count", None)
    counts, expected, texts = count_many(name)
    assert counts == expected | {text: count(text, name) for text in texts[-2:]}


def test_the_counts_are_the_same_if_that_process_is_ended(small_batches):
    counts, expected, _ = count_many("o200k_base", lambda counting: counting._process._child.kill())
    assert counts.items() >= expected.items()


def test_the_counts_are_the_same_if_that_process_cannot_start(small_batches, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    counts, expected, _ = count_many("o200k_base")
    assert counts.items() >= expected.items()


def test_what_python_prints_at_start_up_is_not_taken_for_counts(small_batches, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text('print("starting with company settings", end="")')
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(tokens, "count", None)
    counts, expected, _ = count_many("o200k_base")
    assert counts.items() >= expected.items()


@pytest.mark.parametrize("is_used", [True, False])
def test_a_process_that_was_started_early_ends_with_its_block(is_used):
    with counting_process.started_early("o200k_base"):
        child = counting_process._waiting["o200k_base"]._child
        if is_used:
            assert len(load(steady(3).upload()).main.calls) == 3
    assert child.poll() is not None
    assert counting_process.take_started("o200k_base") is None


def test_an_unknown_tokenizer_lists_the_known_ones():
    with pytest.raises(UsageError, match="o200k_base or cl100k_base"):
        tokens.count("text", "p50k")


@pytest.mark.parametrize(
    ("written", "size"), [(30000, 30000), ("30,000", 30000), ("30k", 30000), ("1M", 10**6), ("1.5K", 1500), ("0", 0)]
)
def test_sizes_are_read_as_people_write_them(written, size):
    assert parse_size(written) == size


@pytest.mark.parametrize("written", ["", "k", "-3", "1.5", "1,5k", "30kb", None, True, "nan"])
def test_anything_else_is_no_size(written):
    with pytest.raises(ValueError, match="30000, 30k or 1M"):
        parse_size(written)


def test_a_read_that_keeps_no_results_gives_the_same_sizes(small_batches):
    log, sizes = Transcript(), [*range(400, 440), 400, 5]
    for number, size in enumerate(sizes):
        log.reply(tool_use(f"t{number}", "Read", file_path="/shop/ledger.py"), input=1_000 * (number + 1))
        log.result(f"t{number}", words(size))
    whole, light = (load(log.upload(), ReadOptions(keeps_results=keeps)).main for keeps in (True, False))
    results = [block for block in light.blocks if block.role == "tool_result"]
    assert [block.counted for block in results] == sizes
    assert max(len(block.text) for block in results) < 100
    assert light.category_totals == whole.category_totals
