"""The readers. Detection tries them in this order, so the most specific come first and plain chat logs last."""

from ctxscope_ingest.formats import (
    atif,
    chat,
    cline,
    codex,
    copilot_cli,
    gemini_cli,
    inspect_log,
    langchain_log,
    langgraph,
    mini_swe_agent,
    opencode,
    openhands,
    pi,
    pydantic_ai,
    request_logs,
    swe_agent,
    vercel_ai,
)
from ctxscope_ingest.formats.base import Format
from ctxscope_ingest.formats.claude_code import reader as claude_code
from ctxscope_ingest.formats.session_file import reader as native
from ctxscope_ingest.formats.traces import langfuse, otel

FORMATS: tuple[Format, ...] = (
    native.FORMAT,
    langchain_log.FORMAT,
    inspect_log.FORMAT,
    opencode.FORMAT,
    copilot_cli.FORMAT,
    cline.FORMAT,
    claude_code.FORMAT,
    atif.FORMAT,
    codex.FORMAT,
    gemini_cli.FORMAT,
    mini_swe_agent.FORMAT,
    swe_agent.FORMAT,
    openhands.FORMAT,
    pi.FORMAT,
    langfuse.FORMAT,
    otel.FORMAT,
    pydantic_ai.FORMAT,
    vercel_ai.FORMAT,
    request_logs.GEMINI_FORMAT,
    request_logs.ANTHROPIC_FORMAT,
    request_logs.CHAT_FORMAT,
    request_logs.RESPONSES_FORMAT,
    langgraph.FORMAT,
    chat.FORMAT,
)
