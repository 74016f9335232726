"""C and C++ as tree-sitter parses it: definitions, and the conditions that lead to a line.

Nothing is compiled and no macro is expanded. Every branch of an `#if` is read, unless each opens the
same block.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

_DIRECTIVE = re.compile(r"(?m)(^[ \t]*#(?:.*\\\r?\n)*.*)")
_ATTRIBUTE = re.compile(
    r"\b(?:WARN_IF_UNUSED|PACKED|NOINLINE|NORETURN|WEAK|UNUSED_FUNCTION|FALLTHROUGH|__EXPORT|__\w+FUNC__"
    r"|__(?:BEGIN|END)_DECLS)\b|\b(?:FMT_PRINTF|OPTIMIZE)\([^()\n]*\)"
)
"""The firmwares' macros that stand where the grammar allows no name."""
_LEAVING = ("return_statement", "break_statement", "continue_statement", "goto_statement")
_BRANCHING = ("if_statement", "conditional_expression", "while_statement")
_CLASSES = ("class_specifier", "struct_specifier")


class Definition(NamedTuple):
    """The lines of a function or a class."""

    lines: range
    owner: str
    """Its class, if it has one."""
    is_function: bool
    name: str


class Gate(NamedTuple):
    """A condition that must come out one way for a line to run."""

    condition: Node
    holds: bool = True
    labels: tuple[Node, ...] = ()
    """Of a `switch`: the values, any of which leads there."""

    @property
    def lines(self) -> range:
        return lines_of(self.condition)

    def __str__(self) -> str:
        tested = " ".join(text_of(unwrapped(self.condition)).split())
        if self.labels:
            return f"{tested} == {text_of(self.labels[0])}"
        if self.holds:
            return tested
        negated = unwrapped(self.condition)
        return tested[1:] if operator_of(negated) == "!" else f"!({tested})"


@cache
def _language() -> Language:
    import tree_sitter_cpp
    from tree_sitter import Language

    return Language(tree_sitter_cpp.language())


@cache
def _query(pattern: str) -> Query:
    from tree_sitter import Query

    return Query(_language(), pattern)


def found_in(node: Node, *kinds: str) -> list[Node]:
    """Its descendants of these kinds, in the order of the source."""
    from tree_sitter import QueryCursor

    pattern = " ".join(f"({kind}) @found" for kind in kinds)
    captured = QueryCursor(_query(pattern)).captures(node).get("found", [])
    return sorted(captured, key=lambda found: (found.start_byte, -found.end_byte))


def parsed(code: str) -> Node:
    """Of code without comments. Every line stays where it was."""
    from tree_sitter import Parser

    plain = _ATTRIBUTE.sub("", _without_directives(code)).replace("NEW_NOTHROW", "new")
    return Parser(_language()).parse(plain.encode(errors="replace")).root_node


def _without_directives(code: str) -> str:
    kept: list[str] = []
    starts: list[int] = []
    skipping_at = 0
    """The depth of the `#if` whose further branches are left out."""
    for index, part in enumerate(_DIRECTIVE.split(code)):
        word = part.strip("# \t") if index % 2 else ""
        if word.startswith("if"):
            starts.append(len(kept))
        elif word.startswith("el") and starts and not skipping_at:
            branch = "".join(kept[starts[-1] :])
            if any(branch.count(opens) != branch.count(closes) for opens, closes in ("{}", "()")):
                skipping_at = len(starts)
        elif word.startswith("endif") and starts:
            skipping_at = 0 if skipping_at == len(starts) else skipping_at
            starts.pop()
        kept.append("\n" * part.count("\n") if index % 2 or skipping_at else part)
    return "".join(kept)


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def lines_of(node: Node) -> range:
    """Counted from 1."""
    return range(node.start_point[0] + 1, node.end_point[0] + 2)


def part(node: Node, field: str) -> Node | None:
    return node.child_by_field_name(field)


def operator_of(node: Node) -> str:
    return text_of(part(node, "operator"))


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def unwrapped(node: Node) -> Node:
    """Without brackets and casts."""
    while node.type in ("parenthesized_expression", "condition_clause", "cast_expression"):
        if not node.named_children:
            break
        node = node.named_children[-1]
    return node


def definitions(code: str) -> Iterator[Definition]:
    """The functions and classes of code without comments."""
    for node in found_in(parsed(code), "function_definition", *_CLASSES):
        if not part(node, "body"):
            continue
        if node.type in _CLASSES:
            name = text_of(part(node, "name"))
            yield Definition(lines_of(node), name, False, name)
        elif names := _names_of(node):
            classes = (outer for outer in ancestors(node) if outer.type in _CLASSES)
            owner = names[0] if names[1:] else next((text_of(part(c, "name")) for c in classes), "")
            yield Definition(lines_of(node), owner, True, names[-1])


def signature_of(function: Node) -> Node | None:
    declarator = part(function, "declarator")
    while declarator and declarator.type != "function_declarator":
        declarator = part(declarator, "declarator") or next(iter(declarator.named_children), None)
    return declarator


def _names_of(function: Node) -> list[str]:
    """Such as `Mode`, `AutoYaw` and `set_rate`."""
    signature = signature_of(function)
    name = text_of(part(signature, "declarator")) if signature else ""
    return re.findall(r"\w+", re.sub(r"<[^<>]*>", "", name))


def gates_to(node: Node) -> list[Gate]:
    """Within its function, the outermost first."""
    gates: list[Gate] = []
    for parent in ancestors(node):
        if parent.type == "function_definition":
            break
        gates += _gates_within(parent, node)
        node = parent
    return gates[::-1]


def _gates_within(parent: Node, child: Node) -> Iterator[Gate]:
    """The innermost first."""
    condition = part(parent, "condition")
    if parent.type in _BRANCHING and condition and child != condition:
        yield Gate(condition, holds=child != part(parent, "alternative"))
    elif parent.type == "binary_expression" and operator_of(parent) in ("&&", "||"):
        if (left := part(parent, "left")) and child != left:
            yield Gate(left, holds=operator_of(parent) == "&&")
    elif parent.type in ("compound_statement", "case_statement"):
        earlier = child.prev_named_sibling
        while earlier:
            guard = part(earlier, "condition") if earlier.type == "if_statement" else None
            if guard and _leaves(part(earlier, "consequence")):
                yield Gate(guard, holds=False)
            earlier = earlier.prev_named_sibling
    if parent.type == "case_statement":
        switches = (outer for outer in ancestors(parent) if outer.type == "switch_statement")
        tested = next((part(switch, "condition") for switch in switches), None)
        if tested and (labels := tuple(_labels_of(parent))):
            yield Gate(tested, labels=labels)


def _leaves(statement: Node | None) -> bool:
    while statement and statement.type in ("compound_statement", "case_statement"):
        statement = statement.named_children[-1] if statement.named_children else None
    return bool(statement and statement.type in _LEAVING)


def _labels_of(case: Node | None) -> Iterator[Node]:
    """Its own, and those of the cases that fall through to it."""
    while case:
        if label := part(case, "value"):
            yield label
        case = case.prev_named_sibling
        if case and (case.type != "case_statement" or _leaves(case)):
            return


def terms_of(condition: Node) -> Iterator[Node]:
    """What `&&`, `||` and `!` join."""
    condition = unwrapped(condition)
    if operator_of(condition) in ("&&", "||", "!"):
        for operand in condition.named_children:
            yield from terms_of(operand)
    else:
        yield condition


def conditions_in(function: Node) -> Iterator[Node]:
    """Those that are tested, and the truth values that are returned or kept."""
    for node in found_in(function, *_BRANCHING, "binary_expression"):
        if node.type != "binary_expression":
            yield from filter(None, [part(node, "condition")])
        elif operator_of(node) in ("&&", "||", "==", "!=", "<", ">", "<=", ">="):
            user = next(up for up in ancestors(node) if up.type != "parenthesized_expression")
            if user.type in ("return_statement", "init_declarator", "assignment_expression"):
                yield node
