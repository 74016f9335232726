"""JUnit XML: one test case for each run."""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree import ElementTree as ET

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.files import printable

_TAGS = {"fail": "failure", "invalid": "error", "error": "error", "skipped": "skipped"}


def junit_xml(results: Sequence[Result]) -> str:
    tags = [_TAGS.get(each.verdict) for each in results]
    totals = {
        "name": "flightdeck",
        "tests": str(len(results)),
        "failures": str(tags.count("failure")),
        "errors": str(tags.count("error")),
        "skipped": str(tags.count("skipped")),
        "time": f"{sum(each.wall_seconds for each in results):.3f}",
    }
    root = ET.Element("testsuites", totals)
    ET.SubElement(root, "testsuite", totals).extend([_case(each) for each in results])
    ET.indent(root)
    return ET.tostring(root, "unicode", xml_declaration=True) + "\n"


def _case(result: Result) -> ET.Element:
    case = ET.Element(
        "testcase",
        name=printable(result.scenario),
        classname=printable(f"flightdeck.{result.tier}.{result.model}"),
        time=f"{result.wall_seconds:.3f}",
    )
    properties = ET.SubElement(case, "properties")
    for name in ("verdict", "run_id", "firmware", "tier", "seed", "digest", "deterministic"):
        value = printable(str(getattr(result, name)))
        ET.SubElement(properties, "property", name=name, value=value)
    if tag := _TAGS.get(result.verdict):
        kind = f"{result.verdict}/{result.category}/{result.code}"
        problem = ET.SubElement(case, tag, message=printable(result.reason), type=kind)
        problem.text = printable(result.reproduce)
    findings = (f"{each.id}: {each.describe()}" for each in result.criteria)
    lines = filter(None, [result.note, *findings, result.path])
    ET.SubElement(case, "system-out").text = "\n".join(map(printable, lines))
    return case
