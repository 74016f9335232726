"""A firmware's C++ functions, who calls them and who sets their state, by their names alone."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

from attrs import frozen

from flightdeck.engine.exploration.aiming.words import words_of
from flightdeck.engine.source import cpp
from flightdeck.engine.source.diffs import bare

if TYPE_CHECKING:
    from tree_sitter import Node

FEW_DEFINITIONS = 2
"""A name that more functions have than this does not tell which of them a call means."""
MOST_WRITERS = 60
"""A name that more functions assign to is an everyday word, and no one variable."""
_CALL = re.compile(r"\b(\w++)\s*\(")
_SETTING = r"(?:\[[^\]]*\])?\s*(?:[-+|&]?=(?!=)|\+\+|\.set\w*\()"
_WRITE = re.compile(rf"\b(\w++){_SETTING}")


class SourceFile:
    """One version of a file. `text` has its lines from 1, and `code` the same without comments and strings."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self._whole = path, text

    @cached_property
    def bare(self) -> str:
        return bare(self._whole)

    @cached_property
    def text(self) -> list[str]:
        return ["", *self._whole.split("\n")]

    @cached_property
    def code(self) -> list[str]:
        return ["", *self.bare.split("\n")]

    @cached_property
    def functions(self) -> list[Function]:
        found, namesakes = [], Counter[tuple[str, str]]()
        for lines, owner, is_function, name in cpp.definitions(self.bare):
            if is_function:
                found.append(Function(self.path, owner, name, namesakes[owner, name], lines, self))
                namesakes[owner, name] += 1
        return found

    @cached_property
    def root(self) -> Node:
        return cpp.parsed(self.bare)

    @cached_property
    def function_nodes(self) -> dict[range, Node]:
        return {cpp.lines_of(node): node for node in cpp.found_in(self.root, "function_definition")}

    def node_at(self, line: int) -> Node:
        """The smallest that holds the first word of this line."""
        words = re.search(r"[^\s{}]", self.code[line])
        place = (line - 1, words.start() if words else 0)
        return self.root.descendant_for_point_range(place, place) or self.root

    def function_at(self, line: int) -> Function | None:
        return next((function for function in self.functions if line in function.lines), None)


@frozen(eq=False, slots=False)
class Function:
    """A function's definition."""

    path: str
    owner: str
    name: str
    overload: int
    """How many of the same name come before it in its file."""
    lines: range
    file: SourceFile

    def __str__(self) -> str:
        name = f"{self.owner}::{self.name}" if self.owner else f"{self.path}:{self.name}"
        return f"{name} ({self.overload + 1})" if self.overload else name

    @cached_property
    def code(self) -> str:
        return "\n".join(self.file.code[self.lines.start : self.lines.stop])

    @cached_property
    def calls(self) -> frozenset[str]:
        return frozenset(_CALL.findall(self.code.partition("{")[2]))

    @cached_property
    def writes(self) -> frozenset[str]:
        return frozenset(_WRITE.findall(self.code.partition("{")[2]))

    @cached_property
    def node(self) -> Node:
        return self.file.function_nodes[self.lines]

    def found(self, *kinds: str) -> list[Node]:
        return _found_in(self, kinds)

    @cached_property
    def assignments(self) -> list[tuple[str, Node]]:
        """Each with what it assigns to, without any index."""
        found = self.found("init_declarator", "assignment_expression")
        targets = (cpp.part(node, "left") or cpp.part(node, "declarator") for node in found)
        names = (re.sub(r"\[.*?\]", "", cpp.text_of(target)).strip("&* ") for target in targets)
        return list(zip(names, found, strict=True))

    @cached_property
    def locals(self) -> frozenset[str]:
        """With its arguments."""
        declared = (
            declarator
            for node in self.found("declaration", "parameter_declaration")
            for declarator in node.children_by_field_name("declarator")
        )
        return frozenset(re.findall(r"(?m)^\W*(\w+)", "\n".join(map(cpp.text_of, declared))))

    def statement_at(self, line: int) -> Node:
        """Of an `if` or a loop, only the condition."""
        node = self.file.node_at(line)
        for outer in (node, *cpp.ancestors(node)):
            if outer.type.endswith(("_statement", "declaration")):
                is_block = outer.type in ("compound_statement", "case_statement")
                return node if is_block else cpp.part(outer, "condition") or outer
        return node

    def gates_to(self, line: int) -> list[cpp.Gate]:
        return _gates_to(self.file, line)

    def lines_with(
        self, name: str, pattern: re.Pattern[str]
    ) -> Iterator[tuple[int, re.Match[str]]]:
        for number in self.lines:
            if name in (line := self.file.code[number]) and (found := pattern.search(line)):
                yield number, found


@lru_cache(maxsize=8192)
def _found_in(function: Function, kinds: tuple[str, ...]) -> list[Node]:
    return cpp.found_in(function.node, *kinds)


@lru_cache(maxsize=8192)
def _gates_to(file: SourceFile, line: int) -> list[cpp.Gate]:
    return cpp.gates_to(file.node_at(line))


Place = tuple[Function, int]
"""A line, and the function that holds it."""


class Codebase:
    """One commit's files. Only those that hold a name which is asked for are parsed."""

    def __init__(
        self, files: Mapping[str, SourceFile], by_word: Mapping[str, list[SourceFile]]
    ) -> None:
        """`by_word` has the files that hold each word, and may have those of other commits too."""
        self.files, self._by_word = files, by_word
        # The ways to a month's changes share most of their steps.
        self.callers, self.writers = cache(self._callers), cache(self._writers)
        self.users, self.defining = cache(self._users), cache(self._defining)
        self.named = cache(self._named)

    def _beside(self, name: str) -> Iterator[Function]:
        """The functions of the files that hold this word."""
        for file in self._holding(name):
            yield from file.functions

    def _holding(self, word: str) -> list[SourceFile]:
        own = (file for file in self._by_word.get(word, ()) if self.files.get(file.path) is file)
        return sorted(own, key=lambda file: file.path)

    def _named(self, name: str) -> list[Function]:
        return [function for function in self._beside(name) if function.name == name]

    def may_mean(self, function: Function, caller: Function, receiver: str | None) -> bool:
        """Whether a call by its name can be one of this function. `receiver` stands before the dot."""
        if len(self.named(function.name)) <= FEW_DEFINITIONS:
            return True
        if receiver is None:  # within a class, or between one and those derived from it
            return caller.owner.startswith(function.owner) or (
                bool(caller.owner) and function.owner.startswith(caller.owner)
            )
        shared = set(words_of(function.owner)).intersection(words_of(receiver))
        return bool(shared - {"mode"})

    def _callers(self, function: Function) -> list[Place]:
        call = re.compile(rf"(?:(\w+)(?:\(\)|\[\w+\])?(\.|->|::))?\b{function.name}\s*\(")
        return [
            (caller, number)
            for caller in self._beside(function.name)
            if caller is not function and function.name in caller.calls
            for number, found in caller.lines_with(function.name, call)
            if (number > caller.lines.start or "{" in found.string[: found.start()])
            and self.may_mean(function, caller, found[1])
        ]

    def _writers(self, variable: str, owner: str = "") -> list[Place]:
        """Those of the class `owner`, if it has any."""
        write = re.compile(rf"\b{variable}{_SETTING}")
        local = re.compile(rf"(?<!return)(?<!else)(?<=\w)[ &*]+{variable}\b *[=;,)]")
        writing = [function for function in self._beside(variable) if variable in function.writes]
        writing = [function for function in writing if function.owner == owner != ""] or writing
        return [
            (function, number)
            for function in (writing if len(writing) <= MOST_WRITERS else ())
            if not local.search(function.code)
            for number, _ in function.lines_with(variable, write)
        ]

    def _users(self, name: str) -> list[Place]:
        use = re.compile(rf"\b{name}\b")
        return [
            (function, number)
            for function in self._beside(name)
            if name in function.code
            for number, _ in function.lines_with(name, use)
        ]

    def _defining(self, name: str, near: str) -> list[SourceFile]:
        """The files that may define a constant: those beside the file `near`, or else any."""
        definition = re.compile(rf"(?m)(?:^|[{{,]|define|const\w* [\w:]+)[ \t]*{name}\b(?!\s*[(:])")
        beside = posixpath.dirname(near)
        found = [file for file in self._holding(name) if definition.search(file.bare)]
        return sorted(
            found,
            key=lambda file: (
                stem(file.path) != stem(near),
                posixpath.dirname(file.path) != beside,
            ),
        )


def stem(path: str) -> str:
    """The same for a library's source, its header and its file of parameters."""
    return posixpath.splitext(path)[0].removesuffix("_Params")
