"""A firmware's parameters as its source declares and documents them, from git objects alone."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import yaml
from attrs import evolve

from flightdeck.engine.files import line_at
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.investigation.findings import Parameter
from flightdeck.engine.spec.yaml_nodes import parse_number
from flightdeck.engine.vehicles.families import FAMILIES, Runtime

_TAG = re.compile(r"//\s*@(\w+)(?:\{([^}]*)\})?:\s*(.*)")
_SCALAR = re.compile(r'[GA]SCALAR\(\s*([\w.]+)\s*,\s*"[^"]*"\s*,\s*([^;]*)\),')
_MEMBER = re.compile(
    r'AP_GROUPINFO\w*\(\s*"[^"]*"\s*,[^,]+,[^,]+,\s*([^,]+?)\s*,\s*([^,]*?)\s*(?:,[^,]*)?\),'
)
_PX4 = re.compile(
    r"/\*\*((?:(?!\*/).)*)\*/\s*PARAM_DEFINE_\w+\(\s*(\w+)\s*,\s*([^)]*)\)", re.DOTALL
)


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
    numbers = [number for each in texts if (number := _number(each)) is not None]
    return numbers if len(numbers) == 2 else []


def declared(repo: Repo, commit: str, target: str) -> list[Declared]:
    family = FAMILIES[target]
    if family.runtime is not Runtime.ARDUPILOT_SITL:
        return list(_px4(repo, commit)) if family.is_real else []
    pattern = r"// *@[A-Z]|[GA]SCALAR\(|AP_GROUPINFO"
    found = repo.output("grep", "-znIE", pattern, commit, "--", family.source, "libraries")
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
    for number, line in files.get(file, ()):
        if tag := _TAG.search(line):
            name, only, text = tag.groups()
            if name in ("Param", "Group"):
                tags, first = {}, number
            if not only or vehicle in only:
                earlier = [tags[name]] if name in tags and name in ("Values", "Bitmask") else []
                tags[name] = ",".join([*earlier, text.strip()])
            for path in text.split(",") if name == "Path" and "Group" in tags else ():
                inner = posixpath.normpath(posixpath.join(posixpath.dirname(file), path.strip()))
                if inner not in trail:
                    yield from _ardupilot(
                        files, inner, prefix + tags["Group"], vehicle, (*trail, inner)
                    )
        elif "Param" in tags and (found := _SCALAR.search(line) or _MEMBER.search(line)):
            parameter = _tagged(prefix + tags.pop("Param"), found[2], tags)
            variable = re.findall(r"[A-Za-z_]\w*", found[1].partition("[")[0])[-1]
            lines = range(first, number + 1)
            yield Declared(
                parameter, variable, found[2].strip(), file, lines, len(trail) == 1, tags
            )


def _tagged(name: str, default: str, tags: Mapping[str, str]) -> Parameter:
    values, bits = (
        dict(re.findall(r"(-?[\d.]+)\s*:\s*([^,]*)", tags.get(each, "")))
        for each in ("Values", "Bitmask")
    )
    limits = _numbers(*tags.get("Range", "").split())
    return Parameter(name, tags.get("DisplayName", ""), _number(default), values, bits, limits)


def _px4(repo: Repo, commit: str) -> Iterator[Declared]:
    yield from _px4_in_yaml(repo, commit)
    listed = repo.output("grep", "-zl", "^PARAM_DEFINE_", commit, "--", "src")
    for file in (each.partition(":")[2] for each in listed.split("\0")[:-1]):
        for found in _PX4.finditer(text := repo.read(commit, file)):
            doc, name, default = found.groups()
            values, bits = (
                dict(re.findall(rf"@{each} +(-?\d+) +(.*)", doc)) for each in ("value", "bit")
            )
            limits = _numbers(*re.findall(r"@(?:min|max) +(\S+)", doc))
            title = doc.strip(" *\n").partition("\n")[0]
            lines = range(line_at(text, found.start()), line_at(text, found.end()) + 1)
            parameter = Parameter(name, title, _number(default), values, bits, limits)
            yield Declared(parameter, f"_param_{name.lower()}", default, file, lines, True)


def _px4_in_yaml(repo: Repo, commit: str) -> Iterator[Declared]:
    listed = repo.output("grep", "-zl", "^parameters:", commit, "--", "src/*.yaml")
    for file in (each.partition(":")[2] for each in listed.split("\0")[:-1]):
        text = repo.read(commit, file)
        # One that flightdeck cannot read does not stop the others from being named.
        with suppress(yaml.YAMLError, AttributeError, TypeError, ValueError, LookupError):
            groups = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["parameters"]
            for group in groups:
                for name, about in group["definitions"].items():
                    lines = _block_of(name, text)
                    for each in _instances(name, about):
                        variable = f"_param_{each.name.lower()}"
                        yield Declared(each, variable, str(each.default), file, lines, True)


def _block_of(key: str, text: str) -> range:
    """The lines of a key in YAML, with all that is indented under it."""
    found = re.search(rf"(?m)^( *){re.escape(key)}:.*(?:\n+\1 .*)*", text)
    return (
        range(line_at(text, found.start()), line_at(text, found.end()) + 1) if found else range(0)
    )


def _instances(name: str, about: Mapping[str, Any]) -> Iterator[Parameter]:
    values, bits = (
        {str(k): str(v) for k, v in about.get(key, {}).items()} for key in ("values", "bit")
    )
    if about.get("type") == "boolean":
        values = {"0": "Disabled", "1": "Enabled"}
    limits = _numbers(*(str(about.get(key)) for key in ("min", "max")))
    defaults = about.get("default")
    for index in range(about.get("num_instances", 1)):
        number = str(index + about.get("instance_start", 0))
        default = defaults[index] if isinstance(defaults, list) else defaults
        title = str(about.get("description", {}).get("short", "")).replace("${i}", number)
        value = _number(str(int(default) if isinstance(default, bool) else default))
        yield Parameter(name.replace("${i}", number), title, value, values, bits, limits)


def with_default(repo: Repo, commit: str, each: Declared) -> Parameter:
    """A default that is a macro is looked up beside it. It stays unknown if there are several."""
    name, folder = each.default, posixpath.dirname(each.file)
    for _ in range(2 if each.parameter.default is None else 0):
        if not name.isidentifier():
            break
        found = repo.output("grep", "-hE", rf"define\s+{name}\s", commit, "--", folder)
        meanings = set(re.findall(rf"{name}\s+(\S+)", found))
        name = meanings.pop() if len(meanings) == 1 else ""
    return (
        each.parameter if _number(name) is None else evolve(each.parameter, default=_number(name))
    )


def other_values(parameter: Parameter) -> list[float]:
    """Documented values that are not the default, which are worth a flight each."""
    default = parameter.default
    if parameter.bits:
        values = [float(int(default or 0) ^ 1 << int(float(bit))) for bit in parameter.bits]
    elif parameter.values:
        values = [number for each in parameter.values if (number := parse_number(each)) is not None]
    elif parameter.range:
        values = _within(parameter.range[0], parameter.range[1], default=default or 0)
    elif default:
        values = [default / 2, default * 1.5]
    else:
        values = [] if default is None else [1.0]
    return [each for each in dict.fromkeys(values) if each != default]


def _within(low: float, high: float, *, default: float) -> list[float]:
    spread = [low + (high - low) * share for share in (0.4, 0.8)]
    near = [default / 2, default * 1.5] if default else spread
    whole = all(float(each).is_integer() for each in (low, high, default)) and high - low > 1
    return [round(min(high, max(low, each)), 0 if whole else 4) for each in near]
