"""A SavedModel is a program. One that is served may only compute."""

import itertools
import re
from typing import Any

# Every export has these, to write checkpoints. Serving never does.
_SAVING = ("SaveV2", "MergeV2Checkpoints")
_OUTSIDE_WORLD = re.compile(
    r"PyFunc|Dataset|Reader|Summary|Debug|Rpc|^Save|^Print|^_?(Host)?(Send|Recv)|^Abort$"
    r"|^(Read|Write)File$|^MatchingFiles$|^ImmutableConst$"
)


def disarm(graph: Any) -> None:
    """Turns a `GraphDef`'s saving ops off, and refuses any other that reaches outside it."""
    inner = (function.node_def for function in graph.library.function)
    for node in itertools.chain(graph.node, *inner):
        if node.op in _SAVING:
            node.op = "NoOp"
            node.ClearField("input")
            node.ClearField("attr")
        elif _OUTSIDE_WORLD.search(node.op):
            raise ValueError(f"its graph has the op {node.op}, which no export of ra-capnet has")
