"""Traceability: from the verdict, through what decided it, to that moment in the plot."""

from __future__ import annotations

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from flightdeck.engine.evidence.trace import TraceNode
from flightdeck.engine.files import printable
from flightdeck.engine.flight.rejudging import trace_of
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.record import STOPPED
from flightdeck.engine.language import term, translated
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.outcomes import CheckOutcome
from flightdeck.engine.viewing.review import Review
from flightdeck.engine.viewing.views import view_of_criterion
from flightdeck.screens import Page
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.line_view import LineView, fitted
from flightdeck.widgets.log_plots import LogPlots
from flightdeck.widgets.table import status_text
from flightdeck.widgets.verdict import verdict_lines

Branch = tuple[TraceNode, Finding | None]
_ORDER = {CheckOutcome.FAILED: 0, CheckOutcome.NOT_JUDGED: 1, CheckOutcome.PASSED: 2}


class TraceScreen(Page):
    """A run's trace as a tree, beside a plot."""

    ABOUT = msg(
        "From the verdict to the criteria and the evidence that decided it. ↑↓ walk the tree."
    )
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "app.pop_screen")]

    def __init__(self, review: Review) -> None:
        super().__init__()
        assert review.log.run
        self.review, self.run, self.trace = review, review.log.run, trace_of(review.log.path)
        self.by_id = {node.id: node for node in self.trace.nodes}

    def compose(self) -> ComposeResult:
        self.plot = LogPlots(self.review.log, self.review.events)
        self.links: Tree[Branch] = Tree(
            Text(f"verdict:{self.run.result.verdict}", "bold"), classes="box"
        )
        yield TitleBar("runs")
        yield LineView(id="verdict")
        yield self.links
        yield self.plot
        yield KeyBar(**{"↑↓": "walk", "enter": msg("open or close"), "esc": "back"})

    def on_mount(self) -> None:
        result, root, problems = self.run.result, self.links.root, list(self.trace.problems())
        self.query_one(TitleBar).remark(result.run_id)
        self.links.border_title = translated(
            msg(
                "trace: {count} links, {count2} broken",
                count=len(self.trace.links),
                count2=own_word(len(problems) or "none"),
            )
        )
        self.links.guide_depth = 3
        root.expand()
        for problem in problems:
            root.add_leaf(
                Text.assemble(status_text(self.app, "error"), " ", printable(translated(problem)))
            )
        for step in result.steps:
            if step.status in STOPPED:
                self._add(root, status_text(self.app, step.status), f"step:{step.id}", None)
        for finding in sorted(
            result.criteria, key=lambda criterion: _ORDER.get(criterion.outcome, 0)
        ):
            self._add(
                root, status_text(self.app, finding.outcome), f"criterion:{finding.id}", finding
            )
        self._add(root, Text(term("flown as"), "dim"), f"run:{result.run_id}", None)
        root.children[0].expand()
        self.call_after_refresh(self.links.move_cursor, root.children[0])

    def _add(
        self, parent: TreeNode[Branch], relation: Text, id_: str, finding: Finding | None
    ) -> None:
        node = self.by_id.get(id_) or TraceNode(id_, "missing")
        label = Text.assemble(
            relation, " ", (printable(node.id), "bold"), "  ", printable(node.shown)
        )
        parent.add(label, (node, finding), allow_expand=bool(self._neighbours(node)))

    def _neighbours(self, node: TraceNode) -> list[tuple[str, str]]:
        """The evidence that a node rests on, and then what asked for it, back to the intent."""
        if node.kind == "artefact":
            return []
        links = self.trace.links
        evidence = ("metric:", "artefact:", "fault:") if node.kind != "step" else ("fault:",)
        onward = [
            (link.relation, link.target)
            for link in links
            if link.source == node.id and link.target.startswith(evidence)
        ]
        return onward + [
            ("from", link.source)
            for link in links
            if link.target == node.id and node.kind not in ("metric", "fault")
        ]

    def on_tree_node_expanded(self, event: Tree.NodeExpanded[Branch]) -> None:
        if event.node.data and not event.node.children:
            node, finding = event.node.data
            for relation, id_ in self._neighbours(node):
                self._add(event.node, Text(term(relation), "dim"), id_, finding)

    def on_tree_node_highlighted(self, event: Tree.NodeHighlighted[Branch]) -> None:
        node, finding = event.node.data or (None, None)
        moment = node.at if node and node.at is not None else finding.at if finding else None
        self._show_in_full(node)
        self.plot.cursor = moment
        self.plot.present(
            view_of_criterion(self.review.log, finding) if finding else self.review.view
        )

    def on_resize(self) -> None:
        chosen = self.links.cursor_node
        self._show_in_full(chosen.data[0] if chosen and chosen.data else None)

    def _show_in_full(self, node: TraceNode | None) -> None:
        """Puts a node's text, which the tree may have cut, under the verdict."""
        heading, ((reason, _),) = verdict_lines(self.run.result)
        text = fitted(node.shown if node else reason, self.size.width - 2, 2)
        self.query_one("#verdict", LineView).show([heading, *text])
