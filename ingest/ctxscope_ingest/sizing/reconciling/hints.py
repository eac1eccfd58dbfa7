"""What a reader knows about a thread's sizes, beyond its log."""

from dataclasses import dataclass, field

from ctxscope_ingest.forking import Forkable
from ctxscope_ingest.model import Block
from ctxscope_ingest.sizing.reconciling.startup import StartupItem


@dataclass
class SizeHints(Forkable):
    startup: tuple[StartupItem, ...] = ()
    """What start-up content consists of."""
    is_startup_named: bool = False
    """Set once sizing has used `startup`."""
    maybe_unsent: set[Block] = field(default_factory=set)
    """Blocks that some versions of the agent log and never send. The next call's usage decides."""
