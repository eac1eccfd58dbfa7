"""Likely secrets out of a report. Names are masked before a chart can cut one in half, and no figure changes."""

import json
import re
from dataclasses import replace
from functools import cache

from ctxscope.analysis.run import Run
from ctxscope.evidence import Trail
from ctxscope.privacy.secrets import MASK, mask_secrets
from ctxscope.replay.digests import digests_in
from ctxscope.replay.specs import parse_spec, reworded
from ctxscope.workspace import Workspace
from ctxscope.workspace.open_session import Adopted
from ctxscope_ingest.model import Add, Block, Call, Entry, Remove, Resize, Session, Thread

_WORD = re.compile(r"\w{4,}")


def with_masked_names(workspace: Workspace) -> Workspace:
    """Masks sources, paths, titles and models. Block text stays, since replays and evidence are worked out from it."""

    def masked() -> Workspace | None:
        if (session := _masked_session(workspace.recording.session)) is None:
            return None
        copy = Workspace(session)
        copy.choices = replace(workspace.choices, thread=None, adopted=None)
        if (held := workspace.choices.adopted) and held.run.recording is workspace.recording:
            copy.choices.adopted = replace(held, run=_with_the_same_text(held, copy.recording))
        return copy

    return workspace.remember(("masked names", workspace.choices.calls_per_compaction), masked) or workspace


def _with_the_same_text(adopted: Adopted, recording: Run) -> Run:
    """A replay of this recording, with the summaries and the verdicts of the adopted one."""
    texts = {digest.id: digest.text for digest in digests_in(adopted.run.session)}
    run = recording.written_replay(adopted.strategies, adopted.pins, lambda digest, _: texts.get(digest.id))
    run.evidence = run.evidence.overruled(adopted.run.evidence.overrulings)
    return run


def masked_specs(specs: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(reworded(parse_spec(spec), lambda _, text: mask_secrets(text)).spec for spec in specs)


def with_masked_scenario(replay: Run) -> Run:
    session = replay.session
    if (specs := masked_specs(session.scenario)) == session.scenario:
        return replay
    return Run(replace(session, scenario=specs, remarks=tuple(map(mask_secrets, session.remarks))), replay.recording)


class TrailMasker:
    """A fact may be a bare value that only its source shows to be a password, so that is looked at too, once."""

    def __init__(self) -> None:
        self._secret_words = cache(_secret_words)

    def masked(self, trail: Trail) -> Trail:
        secret_words = self._secret_words((trail.source and trail.source.text) or "")

        def mask(text: str) -> str:
            return _WORD.sub(lambda word: MASK if word[0] in secret_words else word[0], mask_secrets(text))

        return replace(
            trail,
            line=replace(trail.line, text=mask(trail.line.text)),
            paraphrase=trail.paraphrase and mask(trail.paraphrase),
        )


def _secret_words(text: str) -> set[str]:
    masked = mask_secrets(text)
    return set() if masked == text else set(_WORD.findall(text)) - set(_WORD.findall(masked))


def masked_json(document: str) -> str:
    """Every string in it is masked as the text that it stands for."""

    def mask(value: object) -> object:
        if isinstance(value, dict):
            return {key: mask(item) for key, item in value.items()}
        if isinstance(value, list):
            return [mask(item) for item in value]
        return mask_secrets(value) if isinstance(value, str) else value

    return json.dumps(mask(json.loads(document)), ensure_ascii=False, separators=(",", ":")) + "\n"


def _masked_session(session: Session) -> Session | None:
    """None if no name holds a secret."""
    blocks = [block for thread in session.threads for block in thread.blocks]
    names = {session.name, session.title, *(thread.title for thread in session.threads)}
    names |= {name for block in blocks for name in (block.source, block.path)}
    names |= {call.model for thread in session.threads for call in thread.calls}
    masks = {name: masked for name in names if name and (masked := mask_secrets(name)) != name}
    if not masks:
        return None
    changed = {
        block: replace(
            block,
            source=masks.get(block.source, block.source),
            path=block.path and masks.get(block.path, block.path),
        )
        for block in blocks
        if block.source in masks or block.path in masks
    }
    return replace(
        session,
        name=mask_secrets(session.name),
        title=session.title and mask_secrets(session.title),
        threads=[_masked_thread(thread, changed) for thread in session.threads],
    )


def _masked_thread(thread: Thread, changed: dict[Block, Block]) -> Thread:
    def masked(entry: Entry) -> Entry:
        if isinstance(entry, Add | Remove | Resize):
            return replace(entry, block=changed.get(entry.block, entry.block))
        if isinstance(entry, Call):
            output = [changed.get(block, block) for block in entry.output]
            return replace(entry, output=output, model=entry.model and mask_secrets(entry.model))
        return entry

    return replace(thread, title=mask_secrets(thread.title), log=[masked(entry) for entry in thread.log])
