"""The open session and the use cases. Python, the commands and the pages all call these, so they cannot disagree."""

from typing import TYPE_CHECKING

from ctxscope.lazy import on_first_use

if TYPE_CHECKING:
    from ctxscope.workspace.workspace import Workspace
else:
    __getattr__ = on_first_use(__name__, {"Workspace": "workspace"})

__all__ = ["Workspace"]
