"""Replays a recorded session under other context strategies."""

from typing import TYPE_CHECKING

from ctxscope.lazy import on_first_use

if TYPE_CHECKING:
    from ctxscope.replay.replayer import Replayer
    from ctxscope.replay.specs import Specs, parse_scenario, parse_spec
    from ctxscope.replay.strategies import STRATEGIES
    from ctxscope.replay.strategy import Strategy
else:
    __getattr__ = on_first_use(
        __name__,
        {
            "Replayer": "replayer",
            "Specs": "specs",
            "parse_scenario": "specs",
            "parse_spec": "specs",
            "STRATEGIES": "strategies",
            "Strategy": "strategy",
        },
    )

__all__ = ["STRATEGIES", "Replayer", "Specs", "Strategy", "parse_scenario", "parse_spec"]
