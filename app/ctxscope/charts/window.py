"""One call's window: a grid like Claude Code's `/context`, and a treemap of category → source → block."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from ctxscope.analysis.categories import STACK_ORDER
from ctxscope.analysis.run import Run
from ctxscope.charts.theme import (
    CATEGORY_COLOURS,
    EDGE,
    SLIDE_WIDTH,
    Palette,
    coloured,
    footer,
    ink_on,
    lightened,
    literal,
    new_figure,
)
from ctxscope.text import labels
from ctxscope_ingest.model import Category, Span, Thread

_COLUMNS, _ROWS = 16, 25
_CELLS = _COLUMNS * _ROWS
_LEGEND_WIDTH = 270
_MAX_CHILDREN = 50


@dataclass(frozen=True, slots=True)
class _Slice:
    label: str
    tokens: int
    colour: str


@dataclass(frozen=True, slots=True)
class _Node:
    id: str
    parent: str
    label: str
    tokens: int
    category: Category


def apportion(sizes: Sequence[int], cells: int) -> list[int]:
    """Whole cells in proportion to the sizes, by largest remainder, so that they add up."""
    total = max(sum(sizes), 1)
    counts = [size * cells // total for size in sizes]
    by_remainder = sorted(range(len(sizes)), key=lambda index: -(sizes[index] * cells % total))
    for index in by_remainder[: cells - sum(counts)]:
        counts[index] += 1
    return counts


def grid_figure(
    run: Run, thread: Thread, call: int, palette: Palette, *, height: int = 520, width: int = SLIDE_WIDTH
) -> go.Figure:
    """The grid is the whole window where its limit is known, and otherwise what the call held."""
    held, limit = thread.call(call).input, run.limit(thread)
    capacity = max(limit.tokens if limit else 0, held, 1)
    totals = thread.category_totals[call - 1]
    slices = [_Slice(labels.CATEGORY_LABELS[c], totals[c], CATEGORY_COLOURS[c]) for c in STACK_ORDER if totals[c]]
    if capacity > held:
        slices.append(_Slice("Free space", capacity - held, palette.grid))
    figure = new_figure(
        palette,
        f"Call {call:,} held {labels.short(held)}",
        footer(run.session, thread, f"One cell is {capacity / _CELLS:,.{int(capacity < 10 * _CELLS)}f} tokens"),
        subtitle=f"of {labels.short(limit.tokens)} tokens" if limit else "tokens",
        height=height,
        width=width,
        left=EDGE,
        right=_LEGEND_WIDTH,
        bottom=8,
    )
    names = [f"{each.label}  <b>{labels.short(each.tokens)}</b>" for each in slices]
    cells = np.repeat(np.arange(len(slices)), apportion([each.tokens for each in slices], _CELLS))
    figure.add_heatmap(
        z=cells.reshape(_ROWS, _COLUMNS),
        text=np.array(names)[cells].reshape(_ROWS, _COLUMNS).tolist(),
        zmin=-0.5,
        zmax=len(slices) - 0.5,
        colorscale=[((index + end) / len(slices), each.colour) for index, each in enumerate(slices) for end in (0, 1)],
        showscale=False,
        xgap=2,
        ygap=2,
        hoverinfo="text",
    )
    for name, each in zip(names, slices, strict=True):
        share = "  " + coloured(literal(labels.percent(each.tokens / capacity)), palette.muted)
        marker = {"symbol": "square", "size": 12, "color": each.colour}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name=name + share, showlegend=True)
    hidden = {"visible": False, "fixedrange": True, "constrain": "domain"}
    figure.update_layout(
        xaxis={**hidden, "range": (-0.5, _COLUMNS - 0.5)},
        yaxis={**hidden, "range": (_ROWS - 0.5, -0.5), "scaleanchor": "x", "constraintoward": "top"},
        legend={"x": 1.02, "y": 1, "yanchor": "top", "itemclick": False, "itemdoubleclick": False},
    )
    return figure


def treemap_figure(
    run: Run, thread: Thread, call: int, palette: Palette, *, height: int = 520, width: int = SLIDE_WIDTH
) -> go.Figure:
    nodes = _nodes(thread, call)
    figure = new_figure(
        palette,
        f"Inside call {call:,}",
        footer(run.session, thread),
        subtitle="Category → source → block; area is tokens",
        height=height,
        width=width,
        left=EDGE - 4,
        right=EDGE - 4,
        bottom=4,
    )
    colours = [lightened(CATEGORY_COLOURS[node.category], _lightness(node)) for node in nodes]
    figure.add_treemap(
        ids=["window", *(node.id for node in nodes)],
        parents=["", *(node.parent for node in nodes)],
        labels=["Whole window", *_tile_labels(nodes)],
        hovertext=["Whole window", *(literal(node.label, 90) for node in nodes)],
        values=[thread.call(call).input, *(node.tokens for node in nodes)],
        branchvalues="total",
        maxdepth=3,
        marker={
            "colors": [palette.surface, *colours],
            "line": {"width": 0},
            "pad": {"t": 22, "l": 3, "r": 3, "b": 3},
            "cornerradius": 3,
        },
        textfont={"color": [palette.muted, *map(ink_on, colours)], "size": 12},
        texttemplate="%{label}<br><b>%{value:,}</b>",
        hovertemplate="%{hovertext}<br><b>%{value:,}</b> tokens, %{percentRoot:.1%} of the call<extra></extra>",
        pathbar={"visible": False},
        tiling={"pad": 2},
    )
    figure.update_layout(uniformtext={"minsize": 10, "mode": "hide"})
    return figure


def _lightness(node: _Node) -> float:
    """Tiles have no borders, so each level is lighter than the one that it lies on."""
    return 0 if node.parent == "window" else 0.35 if node.parent == node.category else 0.62


def _tile_labels(nodes: Sequence[_Node]) -> list[str]:
    """A file goes by its name, under its folder's where another file has the same one."""
    paths = [labels.path_parts(node.label) for node in nodes]
    uses = Counter(parts[-1] for parts in set(map(tuple, paths)))
    return ["/<br>".join(literal(part, 24) for part in parts[-2 if uses[parts[-1]] > 1 else -1 :]) for parts in paths]


def _nodes(thread: Thread, call: int) -> list[_Node]:
    grouped: defaultdict[Category, defaultdict[str, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for span in thread.snapshot(call):
        if span.tokens_at(call):
            grouped[span.block.category][span.block.source].append(span)
    nodes = []
    for category, sources in grouped.items():
        total = thread.category_totals[call - 1][category]
        nodes.append(_Node(category, "window", labels.CATEGORY_LABELS[category], total, category))
        blocks = {
            f"{category}/{index}": [
                _Node(str(span.block.id), f"{category}/{index}", _block_label(span), span.tokens_at(call), category)
                for span in spans
            ]
            for index, spans in enumerate(sources.values())
        }
        by_source = [
            _Node(key, category, source, sum(block.tokens for block in blocks[key]), category)
            for key, source in zip(blocks, sources, strict=True)
        ]
        for source in _largest(by_source, "source"):
            nodes += [source, *_largest(blocks.get(source.id, []), "block")]
    return nodes


def _block_label(span: Span) -> str:
    return f"Call {span.first:,}: {labels.shorten(span.block.text or span.block.source, 80)}"


def _largest(siblings: list[_Node], noun: str) -> list[_Node]:
    """Past a few dozen, tiles are too small to see and slow to draw, so the rest become one."""
    if len(siblings) <= _MAX_CHILDREN:
        return siblings
    ranked = sorted(siblings, key=lambda node: -node.tokens)
    kept, rest = ranked[: _MAX_CHILDREN - 1], ranked[_MAX_CHILDREN - 1 :]
    parent, tokens = rest[0].parent, sum(node.tokens for node in rest)
    return [*kept, _Node(f"{parent}/rest", parent, labels.plural(len(rest), f"more {noun}"), tokens, rest[0].category)]
