"""A recording, with what all its replays share."""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache, partial
from typing import Any

from ctxscope.harnesses import harness_of
from ctxscope.harnesses.common.tools import tools_used
from ctxscope.pricing import Bill, Pricing
from ctxscope.replay.patterns import LineMatcher
from ctxscope.replay.script import script_of
from ctxscope.replay.user_words import UserWords
from ctxscope_ingest.model import Session
from ctxscope_ingest.sizing.tokens import count

_PATTERNS_KEPT = 8
_TEXTS_KEPT_A_BLOCK = 4


class PreparedRecording:
    """The stores of texts are in proportion to the recording, however many scenarios are tried."""

    def __init__(self, session: Session, pricing: Pricing) -> None:
        self.session, self._pricing = session, pricing
        self.blocks = [block for thread in session.threads for block in thread.blocks]
        texts = _TEXTS_KEPT_A_BLOCK * len(self.blocks)
        self.script = lru_cache(len(session.threads))(partial(script_of, trigger=harness_of(session).usual_trigger))
        self.user_words = lru_cache(len(session.threads))(UserWords)
        self.count = lru_cache(texts)(partial(count, tokenizer=session.tokenizer))
        self.matcher = lru_cache(_PATTERNS_KEPT)(partial(LineMatcher, texts_kept=texts))
        self.excerpt = lru_cache(texts)(_excerpt)
        """`excerpt(shorten, text, ...)` is `shorten(text, ...)`, which later scenarios need not work out again."""

    @property
    def bill(self) -> Bill:
        return self._pricing.bill(self.session)

    @cached_property
    def tools(self) -> list[str]:
        return tools_used(self.session)


def _excerpt(shorten: Callable[..., Any], *arguments: Hashable) -> Any:
    return shorten(*arguments)
