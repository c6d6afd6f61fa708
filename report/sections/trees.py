"""The tree, drawn, and OneR's rule."""

from collections.abc import Iterator

from ...schemas.explanation import Tree, TreeNode
from ...schemas.results import RunResult
from ..blocks import FIRST_ROWS, Block, Branch, Heading, Local, Text
from ..figures import LONGEST_CLASS, class_name, count, decimal, percent, quoted, short
from ..report_data import ReportData
from . import Phase, section

MOST_NODES = 45
MOST_DEPTH = 8


@section(Phase.DEPLOYMENT, 20)
def trees(report: ReportData) -> Iterator[Block]:
    result, tree, rule = report.result, report.explanation.tree, report.explanation.rule
    blocks: list[Block] = []
    if tree and (tree.chosen or tree.root.children):
        blocks.append(Heading("The model, as a tree" if tree.chosen else "The best small tree, for comparison"))
        reading = f"It has {count(tree.leaves, 'leaf', 'leaves')}. From “All cases”, follow what is true of a case."
        blocks += _drawn(tree, result, reading)
    if rule:
        blocks.append(Heading("The model, as one rule" if rule.chosen else "The best single rule, for comparison"))
        blocks += _drawn(rule, result, "OneR decides by the one input that gets the most rows right.")
    yield from [Local(blocks)] if report.reads_keys else blocks


def _drawn(tree: Tree, result: RunResult, reading: str) -> Iterator[Block]:
    root = _branch(tree.root, _opened(tree.root), result)
    if result.positive is not None:
        reading += f" The bars show the chance of {class_name(result.target, result.positive)}."
        if _flags_the_unlikely(root):
            reading += " The threshold is low, so a leaf can flag cases at a chance under 50%."
    if not tree.chosen:
        reading += (
            f" This is not the stored model: it scores {decimal(tree.validation)} in validation, and the chosen one "
            f"{decimal(result.candidates[0].validation)}."
        )
    yield from (Text(reading), root)
    if root.leaves < tree.leaves:
        whole = "“crispflow export --format rules” prints them all." if tree.chosen else ""
        yield Text(f"Only the branches with the most rows are drawn. {whole}", tone="quiet")


def _flags_the_unlikely(branch: Branch) -> bool:
    if branch.children:
        return any(map(_flags_the_unlikely, branch.children))
    return branch.flagged and (branch.share or 0) < 0.5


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
    places = sorted(range(len(node.children)), key=lambda place: -node.children[place].rows)[:FIRST_ROWS]
    return [node.children[place] for place in sorted(places)]


def _branch(node: TreeNode, opened: set[int], result: RunResult) -> Branch:
    children = [_branch(child, opened, result) for child in _largest(node)] if id(node) in opened else []
    details = [count(node.rows, "row")]
    if node.probability is not None:
        of_class = f" of {quoted(short(node.outcome, LONGEST_CLASS))}" if children and result.positive is None else ""
        details.append(f"{percent(node.probability)} chance{of_class}")
    if hidden := len(node.children) - len(children):
        details.append(f"{count(hidden, 'branch', 'branches')} not drawn")
    return Branch(
        short(node.condition) or "All cases",
        short(node.outcome, 40),
        ", ".join(details),
        node.probability,
        flagged=node.outcome == result.positive,
        children=children,
    )
