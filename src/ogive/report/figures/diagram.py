"""The path diagram. It runs from left to right with a row for each item, so that more items only make it taller."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Patch, Polygon, Rectangle
from matplotlib.path import Path

from ogive.ir.conventions import SALIENT
from ogive.ir.graphs import connected_sets
from ogive.report.figures.canvas import COLOURS, FAINT, Picture, inches, sheet, shortened, write
from ogive.report.preferences import without_design
from ogive.report.section import Record, titled

_SLOT, _GAP, _HEAD, _RUN = 0.14, 0.05, 0.06, 0.45
_LONGEST_BEND = 1.85
_MOST_ARCS, _MOST_ARROWS, _NODES_ON_A_PAGE = 15, 1_500, 45


class Link(NamedTuple):
    source: str
    target: str
    value: float
    is_free: bool


class Node(NamedTuple):
    x: float
    y: float
    width: float
    height: float


def _links(record: Record, group: str | None, kinds: tuple[str, ...]) -> list[Link]:
    links = []
    for row in record["parameters"]:
        if row["group"] == group and row["kind"] in kinds and row["from"] != row["to"] and row["estimate"]:
            value = row["estimate"] if row["standardized"] is None else row["standardized"]
            if "exploration" not in record or row["kind"] != "loading" or abs(value) >= SALIENT:
                links.append(Link(row["from"], row["to"], value, row["free"] or row["se"] is not None))
    return links


def _depths(arrows: list[Link]) -> dict[str, int]:
    """The longest path from each variable. Variables on a feedback loop are taken in the order of the model."""
    targets: dict[str, set[str]] = {name: set() for arrow in arrows for name in arrow[:2]}
    for arrow in arrows:
        targets[arrow.source].add(arrow.target)
    depths: dict[str, int] = {}
    while left := [name for name in targets if name not in depths]:
        for name in [name for name in left if targets[name] <= depths.keys()] or left[-1:]:
            depths[name] = 1 + max((depths.get(target, 0) for target in targets[name]), default=-1)
    return depths


def _place(arrows: list[Link], factors: set[str], left: float) -> dict[str, Node]:
    depths, incoming, outgoing = _depths(arrows), defaultdict(list), defaultdict(list)
    for arrow in arrows:
        incoming[arrow.target].append(arrow)
        outgoing[arrow.source].append(arrow.target)
    ranks = {name: rank for rank, name in enumerate(outgoing)}

    def is_nested(name: str) -> bool:
        smallest, *others = sorted((set(outgoing[own.source]) for own in incoming[name]), key=len)
        return all(smallest < other for other in others)

    def home(name: str) -> int:
        """An item stands with its specific factor in a bifactor model, and otherwise with its strongest."""
        sources = sorted(incoming[name], key=lambda own: (len(outgoing[own.source]) * is_nested(name), -abs(own.value)))
        return ranks[next((own for own in sources if own.source in factors), sources[0]).source]

    columns = [[name for name, own in depths.items() if own == depth] for depth in range(max(depths.values()) + 1)]
    widths = [max((inches(shortened(name)) for name in names), default=0) * 1.1 + 0.3 for names in columns]
    span, nodes = 2.3 if len(columns) == 2 else 1.35, dict[str, Node]()
    for depth, names in enumerate(columns):
        x = left + sum(width + span for width in widths[depth + 1 :]) + widths[depth] / 2
        below = {name: [nodes[target].y for target in outgoing[name] if target in nodes] or [0] for name in names}
        wanted = {name: sum(own) / len(own) for name, own in below.items()}
        bottom, previous = 0.1, None
        for name in sorted(names, key=wanted.__getitem__ if depth else home):
            height = max(_SLOT * len(incoming[name]) + 0.03, 0.17) + 0.27 * (name in factors)
            bottom += 0.12 * bool(depth or (previous and home(previous) != home(name)))
            nodes[name] = Node(x, max(bottom + height / 2, wanted[name]), widths[depth], height)
            bottom, previous = nodes[name].y + height / 2 + _GAP, name
    return nodes


def _head(x: float, y: float, direction: float, colour: str) -> Patch:
    back = x - direction * _HEAD
    return Polygon([(x, y), (back, y - _HEAD / 2), (back, y + _HEAD / 2)], facecolor=colour, linewidth=0)


def _draw_arrows(axes: Axes, arrows: list[Link], nodes: dict[str, Node]) -> list[Patch]:
    """Each arrow arrives at a height of its own, where its value stands."""
    incoming, heads, lines, styles = defaultdict(list), [], [], []
    for arrow in sorted(arrows, key=lambda arrow: nodes[arrow.source].y):
        incoming[arrow.target].append(arrow)
    for name, own in incoming.items():
        for slot, arrow in enumerate(own):
            source, target = nodes[arrow.source], nodes[name]
            start, end = source.x + source.width / 2, target.x - target.width / 2
            y, bend = target.y + _SLOT * (slot - (len(own) - 1) / 2), start + min(end - _RUN - start, _LONGEST_BEND) / 2
            points = [(start, source.y), (bend, source.y), (bend, y), (2 * bend - start - 0.1, y), (end - _HEAD, y)]
            lines.append(Path(points, [Path.MOVETO, *[Path.CURVE4] * 3, Path.LINETO]))
            colour = COLOURS[arrow.value < 0]
            styles.append((colour, 0.3 + 1.1 * min(abs(arrow.value), 1), "-" if arrow.is_free else "--"))
            heads.append(_head(end, y, 1, colour))
            _label(axes, end - _RUN / 2 - _HEAD, y, arrow.value)
    colours, widths, dashes = zip(*styles, strict=True)
    axes.add_collection(
        PathCollection(lines, facecolors="none", edgecolors=colours, linewidths=widths, ls=list(dashes))
    )
    return heads


def _label(axes: Axes, x: float, y: float, value: float) -> None:
    write(axes, x, y, f"{value:z.2f}", size=7, ha="center", bbox={"fc": "white", "lw": 0, "pad": 0.6})


def _draw_arcs(axes: Axes, arcs: list[Link], nodes: dict[str, Node], height: float) -> list[Patch]:
    """Covariances bow outwards: to the right of the last column, and to the left of any other."""
    last, heads, lines = max(node.x for node in nodes.values()), [], []
    for arc in arcs:
        a, b = nodes[arc.source], nodes[arc.target]
        side = 1 if last in (a.x, b.x) else -1
        xs = [node.x + side * node.width / 2 for node in (a, b)]
        reach = side * (0.35 + 0.85 * abs(a.y - b.y) / height)
        points = [(xs[0], a.y), (xs[0] + reach, a.y), (xs[1] + reach, b.y), (xs[1], b.y)]
        lines.append(Path(points, [Path.MOVETO, *[Path.CURVE4] * 3]))
        heads += [_head(xs[0], a.y, -side, FAINT), _head(xs[1], b.y, -side, FAINT)]
        _label(axes, sum(xs) / 2 + 0.75 * reach, (a.y + b.y) / 2, arc.value)
    axes.add_collection(PathCollection(lines, facecolors="none", edgecolors=FAINT, linewidths=0.7))
    return heads


def _diagram(arrows: list[Link], arcs: list[Link], factors: set[str]) -> Figure:
    margin = 1.15 if arcs else 0.2
    nodes = _place(arrows, factors, margin)
    width = max(node.x + node.width / 2 for node in nodes.values()) + margin
    height = max(node.y + node.height / 2 for node in nodes.values()) + 0.1
    figure, axes = sheet(width, height)
    shapes = _draw_arrows(axes, arrows, nodes) + _draw_arcs(axes, arcs, nodes, height)
    for name, (x, y, wide, high) in nodes.items():
        if name in factors:
            shapes.append(Ellipse((x, y), wide, high, facecolor="#e3f0f8", edgecolor=COLOURS[0], linewidth=1))
        else:
            corner = (x - wide / 2, y - high / 2)
            shapes.append(Rectangle(corner, wide, high, facecolor="white", edgecolor=FAINT, linewidth=0.6))
        write(axes, x, y, shortened(name), ha="center")
    axes.add_collection(PatchCollection(shapes, match_original=True, zorder=2))
    return figure


def _pages(arrows: list[Link], arcs: list[Link]) -> Iterator[set[str]]:
    """The variables on each page. Those that any line joins stay together."""
    page: set[str] = set()
    for part in connected_sets((name for arrow in arrows for name in arrow[:2]), (link[:2] for link in arrows + arcs)):
        if page and len(page) + len(part) > _NODES_ON_A_PAGE:
            yield page
            page = set()
        page.update(part)
    yield page


def paths(record: Record, group: str | None, is_paged: bool = True) -> Iterator[Picture]:
    record = without_design(record)
    if not 0 < len(arrows := _links(record, group, ("loading", "path"))) <= _MOST_ARROWS:
        return
    factors, joined = set(record["analysis"]["model"]["factors"]), {name for arrow in arrows for name in arrow[:2]}
    arcs = [arc for arc in _links(record, group, ("covariance",)) if joined.issuperset(arc[:2])]
    caption = "Standardised estimates. Ovals are factors, and a dashed arrow is fixed."
    if "exploration" in record:
        caption += f" Only loadings of {SALIENT} or more in size are drawn."
    if len(arcs) > _MOST_ARCS or (arcs and is_paged and len(joined) > 2 * _NODES_ON_A_PAGE):
        caption += " Covariances are in the tables."
        arcs = []
    for number, page in enumerate(_pages(arrows, arcs) if is_paged else [joined]):
        own_arrows, own_arcs = ([link for link in links if link.source in page] for links in (arrows, arcs))
        title = titled("Path diagram", group) + " (continued)" * bool(number)
        yield Picture(title, caption, _diagram(own_arrows, own_arcs, factors))
