"""A firmware's parameters as its source declares and documents them, from git objects alone."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import yaml
from attrs import Factory, evolve, frozen

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.files import line_at
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.spec.yaml_nodes import parse_number
from flightdeck.engine.vehicles.families import FAMILIES, Runtime

_TAG = re.compile(r"//\s*@(\w+)(?:\{([^}]*)\})?:\s*(.*)")
_SCALAR = re.compile(r'[GA]SCALAR\(\s*([\w.]+)\s*,\s*"[^"]*"\s*,\s*([^;]*)\),')
_MEMBER = re.compile(
    r'AP_GROUPINFO\w*\(\s*"[^"]*"\s*,[^,]+,[^,]+,\s*([^,]+?)\s*,\s*([^,]*?)\s*(?:,[^,]*)?\),'
)
_SUBGROUP = re.compile(r"AP_SUBGROUPINFO\(\s*(?:\w+\.)*(\w+)")
_PX4 = re.compile(
    r"/\*\*((?:(?!\*/).)*)\*/\s*PARAM_DEFINE_\w+\(\s*(\w+)\s*,\s*([^)]*)\)", re.DOTALL
)


@frozen
class Parameter:
    """A parameter as the firmware's source documents it."""

    name: str
    title: str
    default: float | None
    values: dict[str, str] = Factory(dict)
    bits: dict[str, str] = Factory(dict)
    range: list[float] = Factory(list)
    how: str = ""
    """How the diff touches it."""


class Declared(NamedTuple):
    """A parameter, and where and how the source declares it."""

    parameter: Parameter
    variable: str
    default: str
    """As written, which may be the name of a macro."""
    file: str
    lines: range
    everywhere: bool
    """Whether code in any folder may use its variable. Else only its own library's does."""
    tags: Mapping[str, str] = {}
    """ArduPilot's documentation, such as `Units` and `RebootRequired`."""


def _number(text: str) -> float | None:
    return parse_number(re.sub(r"(?<=[\d.])[fFuU]$", "", text.strip(" ()")))


def _numbers(*texts: str) -> list[float]:
    numbers = [number for text in texts if (number := _number(text)) is not None]
    return numbers if len(numbers) == 2 else []


def declared(repo: Repo, commit: str, target: str) -> list[Declared]:
    family = FAMILIES[target]
    if family.runtime is not Runtime.ARDUPILOT_SITL:
        return list(_px4(repo, commit)) if family.is_real else []
    pattern = r"// *@[A-Z]|[GA]SCALAR\(|AP_(SUB)?GROUPINFO"
    found = repo.stdout_despite_failure(
        "grep", "-znIE", pattern, commit, "--", family.source, "libraries"
    )
    files: dict[str, list[tuple[int, str]]] = {}
    for line in found.split("\n")[:-1]:
        name, number, text = line.split("\0", 2)
        files.setdefault(name.partition(":")[2], []).append((int(number), text))
    root = f"{family.source}/Parameters.cpp"
    return list(_ardupilot(files, root, "", target.title(), (root,)))


def _ardupilot(
    files: dict[str, list[tuple[int, str]]],
    file: str,
    prefix: str,
    vehicle: str,
    trail: tuple[str, ...],
) -> Iterator[Declared]:
    tags: dict[str, str] = {}
    first = 0
    of_a_member: list[tuple[dict[str, str], range]] = []
    """Those that are documented here, and declared by a member such as a PID controller."""
    for number, line in files.get(file, ()):
        if tag := _TAG.search(line):
            name, only, text = tag.groups()
            if name in ("Param", "Group"):
                of_a_member += [(tags, range(first, number))] if "Param" in tags else []
                tags, first = {}, number
            if not only or vehicle in only:
                earlier = [tags[name]] if name in tags and name in ("Values", "Bitmask") else []
                tags[name] = ",".join([*earlier, text.strip()])
            if name == "Path" and "Group" in tags:
                for path in text.split(","):
                    inner = posixpath.normpath(
                        posixpath.join(posixpath.dirname(file), path.strip())
                    )
                    if inner not in trail:
                        yield from _ardupilot(
                            files, inner, prefix + tags["Group"], vehicle, (*trail, inner)
                        )
        elif member := _SUBGROUP.search(line):
            of_a_member += [(tags, range(first, number + 1))] if "Param" in tags else []
            for own, lines in of_a_member:
                parameter = _tagged(prefix + own.pop("Param"), "", own)
                yield Declared(parameter, member[1], "", file, lines, False, own)
            of_a_member = []
        elif "Param" in tags and (found := _SCALAR.search(line) or _MEMBER.search(line)):
            of_a_member = []
            parameter = _tagged(prefix + tags.pop("Param"), found[2], tags)
            variable = re.findall(r"[A-Za-z_]\w*", found[1].partition("[")[0])[-1]
            lines = range(first, number + 1)
            yield Declared(
                parameter, variable, found[2].strip(), file, lines, len(trail) == 1, tags
            )


def _tagged(name: str, default: str, tags: Mapping[str, str]) -> Parameter:
    values, bits = (
        dict(re.findall(r"(-?[\d.]+)\s*:\s*([^,]*)", tags.get(tag, "")))
        for tag in ("Values", "Bitmask")
    )
    limits = _numbers(*tags.get("Range", "").split())
    return Parameter(name, tags.get("DisplayName", ""), _number(default), values, bits, limits)


def _px4(repo: Repo, commit: str) -> Iterator[Declared]:
    yield from _px4_in_yaml(repo, commit)
    listed = repo.stdout_despite_failure("grep", "-zl", "^PARAM_DEFINE_", commit, "--", "src")
    for file in (part.partition(":")[2] for part in listed.split("\0")[:-1]):
        for found in _PX4.finditer(text := repo.read(commit, file)):
            doc, name, default = found.groups()
            values, bits = (
                dict(re.findall(rf"@{tag} +(-?\d+) +(.*)", doc)) for tag in ("value", "bit")
            )
            limits = _numbers(*re.findall(r"@(?:min|max) +(\S+)", doc))
            title = doc.strip(" *\n").partition("\n")[0]
            lines = range(line_at(text, found.start()), line_at(text, found.end()) + 1)
            parameter = Parameter(name, title, _number(default), values, bits, limits)
            yield Declared(parameter, f"_param_{name.lower()}", default, file, lines, True)


def _px4_in_yaml(repo: Repo, commit: str) -> Iterator[Declared]:
    listed = repo.stdout_despite_failure("grep", "-zl", "^parameters:", commit, "--", "src/*.yaml")
    for file in (part.partition(":")[2] for part in listed.split("\0")[:-1]):
        text = repo.read(commit, file)
        # One that flightdeck cannot read does not stop the others from being named.
        with passing_over(yaml.YAMLError, AttributeError, TypeError, ValueError, LookupError):
            groups = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["parameters"]
            for group in groups:
                for name, about in group["definitions"].items():
                    lines = _block_of(name, text)
                    for parameter in _instances(name, about):
                        variable = f"_param_{parameter.name.lower()}"
                        yield Declared(
                            parameter, variable, str(parameter.default), file, lines, True
                        )


def _block_of(key: str, text: str) -> range:
    """The lines of a key in YAML, with all that is indented under it."""
    found = re.search(rf"(?m)^( *){re.escape(key)}:.*(?:\n+\1 .*)*", text)
    return (
        range(line_at(text, found.start()), line_at(text, found.end()) + 1) if found else range(0)
    )


def _instances(name: str, definition: Mapping[str, Any]) -> Iterator[Parameter]:
    """The parameters that one entry of a module.yaml defines. `${i}` stands for each one's number."""
    values = {str(value): str(label) for value, label in definition.get("values", {}).items()}
    bits = {str(bit): str(label) for bit, label in definition.get("bit", {}).items()}
    if definition.get("type") == "boolean":
        values = {"0": "Disabled", "1": "Enabled"}
    limits = _numbers(*(str(definition.get(key)) for key in ("min", "max")))
    defaults = definition.get("default")
    for index in range(definition.get("num_instances", 1)):
        number = str(index + definition.get("instance_start", 0))
        default = defaults[index] if isinstance(defaults, list) else defaults
        title = str(definition.get("description", {}).get("short", "")).replace("${i}", number)
        value = _number(str(int(default) if isinstance(default, bool) else default))
        yield Parameter(name.replace("${i}", number), title, value, values, bits, limits)


def with_default(repo: Repo, commit: str, declaration: Declared) -> Parameter:
    """A default that is a macro is looked up beside it. It stays unknown if there are several."""
    name, folder = declaration.default, posixpath.dirname(declaration.file)
    for _ in range(2 if declaration.parameter.default is None else 0):
        if not name.isidentifier():
            break
        found = repo.stdout_despite_failure(
            "grep", "-hE", rf"define\s+{name}\s", commit, "--", folder
        )
        meanings = set(re.findall(rf"{name}\s+(\S+)", found))
        name = meanings.pop() if len(meanings) == 1 else ""
    return (
        declaration.parameter
        if _number(name) is None
        else evolve(declaration.parameter, default=_number(name))
    )
