"""Finds the messages in flightdeck's source, so that none has to be marked or can be forgotten.

A message is a string that reads as words. Each `{...}` of an f-string becomes a named placeholder.
"""

import ast
import itertools
import re
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
NOT_SHOWN = (
    # Files that flightdeck writes, the names of logs' fields, and what the trainer says as firmware.
    "__init__", "plugins", "pytest_plugin", "cli/common/references",
    "engine/firmware/counting", "engine/investigation/exploration/aiming/weights",
    "engine/investigation/exploration/generating/", "engine/investigation/impact/reach",
    "engine/language/", "engine/logs/dataflash", "engine/logs/inputs", "engine/logs/plans", "engine/reports/junit",
    "engine/simulators/trainer/", "engine/tools/reference",
)  # fmt: skip
DATA = ("scenarios", "procedures", "flightdeck/engine/viewing")
PROSE_KEYS = {"intent", "doc", "about", "question", "notes", "limits"}
_TAKE_CODE = {
    "ask", "git", "command", "compile", "search", "match", "fullmatch", "sub", "findall", "finditer",
    "split", "startswith", "endswith", "removeprefix", "removesuffix", "partition", "rpartition",
    "strftime", "strptime", "query_one", "Action", "Binding", "source",
}  # fmt: skip
_WORDS = re.compile(r"(?<![\w./=<$%\\-])(?:[A-Za-z][a-z]+|[Aa](?= 0))(?![\w/=-]|\((?!s\))|\.\w)")
_UNITS = {"km", "deg", "ms", "Hz", "flightdeck"}


def messages():
    """Each message's file and text."""
    for path in sorted(ROOT.glob("flightdeck/**/*.py")):
        name = path.relative_to(ROOT).as_posix()
        if not name.removeprefix("flightdeck/").startswith(NOT_SHOWN):
            tree = ast.parse(path.read_text("utf-8"))
            found = [*_in_code(tree), *_labels(tree)]
            if path.parent.name == "cli" and path.stem not in ("__init__", "cockpit"):
                found.append(" ".join(ast.get_docstring(tree).split()))
            yield from ((name, each) for each in found)
    for path in sorted(each for folder in DATA for each in (ROOT / folder).rglob("*.yaml")):
        for each in _in_data(yaml.safe_load(path.read_text("utf-8"))):
            yield path.relative_to(ROOT).as_posix(), " ".join(each.split())
    for line in Path(__file__).with_name("terms.txt").read_text("utf-8").splitlines():
        words = [] if line.startswith("#") else [line] if "{" in line else line.split()
        yield from (("tests/language/terms.txt", each.replace("_", " ")) for each in words)


def _in_data(node, is_prose=False):
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _in_data(value, is_prose or key in PROSE_KEYS)
    elif isinstance(node, list):
        for each in node:
            yield from _in_data(each, is_prose)
    elif isinstance(node, str) and is_prose:
        yield node


def _is_text(node):
    return isinstance(node, ast.JoinedStr) or (
        isinstance(node, ast.Constant) and isinstance(node.value, str)
    )


def _called(call):
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _in_code(node):
    if _is_text(node):
        for pieces in _wordings(node):
            for line in _template(pieces).split("\n"):
                if _is_message(line):
                    yield _trimmed(line)
            for each in pieces:
                if isinstance(each, ast.AST):
                    yield from _in_code(each)
        return
    if isinstance(node, ast.Expr) and _is_text(node.value):
        return
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call) and _called(node) in _TAKE_CODE:
        code = [*node.args[: 2 if _called(node) in ("Action", "Binding") else None]]
        children = [each for each in children if not (each in code and _is_text(each))]
        if _called(node) == "split" and _is_text(node.func.value):
            return
    for each in children:
        yield from _in_code(each)


def _labels(tree):
    """Single words that are shown: a key's hint, a status, and what `term` is given."""
    for node in ast.walk(tree):
        values = []
        if isinstance(node, ast.Call) and _called(node) in ("term", "KeyBar"):
            values = [*node.args, *(each.value for each in node.keywords)]
        elif isinstance(node, ast.Assign | ast.AnnAssign) and "HINTS" in ast.unparse(
            node.targets[0] if isinstance(node, ast.Assign) else node.target
        ):
            values = [node.value]
        for each in values:
            for value in each.values if isinstance(each, ast.Dict) else [each]:
                if isinstance(value, ast.Constant) and isinstance(value.value, str):
                    yield value.value


def _wordings(node):
    """Lists of text and expressions. A choice between two texts gives a wording for each."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        pieces = re.split(r"\{(\w*)[\w:.]*\}", node.value)  # for `format`
        return [[ast.Name(e or "value") if at % 2 else e for at, e in enumerate(pieces)]]
    if isinstance(node, ast.JoinedStr):
        choices = map(_wordings, node.values)
        return [list(itertools.chain(*each)) for each in itertools.product(*choices)]
    if isinstance(node, ast.FormattedValue):
        is_plain = node.conversion == -1 and not node.format_spec
        return _wordings(node.value) if is_plain else [[node.value]]
    if isinstance(node, ast.IfExp) and (_is_text(node.body) or _is_text(node.orelse)):
        return _wordings(node.body) + _wordings(node.orelse)
    return [[node]]


def _name(node):
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name.strip("_").lower()
        case ast.Call(ast.Name("len")):
            return "count"
        case ast.Call(ast.Attribute(_, "join"), _):
            return "list"
        case ast.Call(_, [inner, *_]) | ast.Call(inner) | ast.Subscript(inner) | ast.BinOp(inner):
            return _name(inner)
    return "value"


def _template(pieces):
    text, names = "", []
    for each in pieces:
        if isinstance(each, str):
            text += each.replace("{", "{{").replace("}", "}}").replace("%%", "%")
        elif not (names and re.search(r"\{\w+\}$", text)):  # two in a row cannot be told apart
            names.append(name := _name(each))
            text += f"{{{name}{names.count(name) if names.count(name) > 1 else ''}}}"
    return text


def _is_message(text):
    bare = re.sub(r"\{\w+\}", "0", text)
    words = set(_WORDS.findall(bare)) - _UNITS
    is_code = re.search(r"^\s*(<\w|flightdeck [a-z]+ [-0]|--?\w+ [-0])", bare)
    return bool(words and not is_code and (" " in bare or re.fullmatch(r"[A-Z][a-z]+\.?", bare)))


def _trimmed(text):
    """A phrase that is joined to other text by a bare space gets a placeholder for that text."""
    if re.match(r" [a-z]+ ", text):
        text = "{before}" + text
    if re.search(r" [a-z]+ $", text) and not text.startswith(" "):
        text += "{after}"
    return text.strip().lstrip(",;:. ").rstrip(",;: ")
