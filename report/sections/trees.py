"""The tree, drawn, and OneR's rule."""

from collections.abc import Iterator

from ...schemas.explanation import Tree, TreeNode
from ...schemas.results import RunResult
from ..blocks import Block, Branch, Heading, Text
from ..figures import count, decimal, percent, quoted, short
from ..story import Story
from . import Phase, section

MOST_NODES = 45
MOST_CHILDREN = 12
MOST_DEPTH = 8
LONGEST_CONDITION = 120


@section(Phase.DEPLOYMENT, 20)
def trees(story: Story) -> Iterator[Block]:
    result, tree, rule = story.result, story.explanation.tree, story.explanation.rule
    if tree:
        yield Heading("The model, as a tree" if tree.chosen else "The best small tree, for comparison")
        yield from _drawn(
            tree,
            result,
            f"Start at the top and follow what is true of a case to one of {count(tree.leaves, 'leaf', 'leaves')}.",
        )
    if rule:
        yield Heading("The model, as one rule" if rule.chosen else "The best single rule, for comparison")
        yield from _drawn(rule, result, "OneR decides by the one input that gets the most rows right.")


def _drawn(tree: Tree, result: RunResult, reading: str) -> Iterator[Block]:
    if not tree.chosen:
        reading += (
            f" This is not the stored model: it scores {decimal(tree.validation)} in validation, and the chosen one "
            f"{decimal(result.candidates[0].validation)}."
        )
    if result.threshold is not None and result.threshold < 0.5:
        reading += f" The threshold is low, so a leaf can say {quoted(result.positive)} at a chance under 50%."
    yield Text(reading)
    root = _branch(tree.root, _opened(tree.root), result)
    yield root
    if root.leaves < tree.leaves:
        whole = "“crispflow export --format rules” prints them all." if tree.chosen else ""
        yield Text(f"Only the branches with the most rows are drawn. {whole}", tone="quiet")


def _opened(root: TreeNode) -> set[int]:
    """The nodes whose children are drawn: those with the most rows, while there is room."""
    opened, waiting, room = set(), [(root, 0)], MOST_NODES
    while waiting:
        node, depth = waiting.pop(max(range(len(waiting)), key=lambda place: waiting[place][0].rows))
        children = _largest(node)
        if children and len(children) <= room and depth < MOST_DEPTH:
            opened.add(id(node))
            room -= len(children)
            waiting += [(child, depth + 1) for child in children]
    return opened


def _largest(node: TreeNode) -> list[TreeNode]:
    places = sorted(range(len(node.children)), key=lambda place: -node.children[place].rows)[:MOST_CHILDREN]
    return [node.children[place] for place in sorted(places)]


def _branch(node: TreeNode, opened: set[int], result: RunResult) -> Branch:
    children = [_branch(child, opened, result) for child in _largest(node)] if id(node) in opened else []
    details = [count(node.rows, "row")]
    if node.probability is not None:
        details.append(f"{percent(node.probability)} chance of {quoted(short(result.positive or node.outcome, 24))}")
    if hidden := len(node.children) - len(children):
        details.append(f"{count(hidden, 'branch', 'branches')} not drawn")
    return Branch(
        short(node.condition, LONGEST_CONDITION) or "All cases",
        short(node.outcome, 40),
        ", ".join(details),
        node.probability,
        flagged=node.outcome == result.positive,
        children=children,
    )
