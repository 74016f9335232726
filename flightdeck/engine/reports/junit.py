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
    suite = ET.SubElement(root, "testsuite", totals)
    for result, tag in zip(results, tags, strict=True):
        group = printable(f"flightdeck.{result.tier}.{result.model}")
        case = ET.SubElement(
            suite,
            "testcase",
            name=printable(result.scenario),
            classname=group,
            time=f"{result.wall_seconds:.3f}",
        )
        properties = ET.SubElement(case, "properties")
        for name in ("verdict", "run_id", "firmware", "tier", "seed", "digest", "deterministic"):
            ET.SubElement(
                properties, "property", name=name, value=printable(str(getattr(result, name)))
            )
        if tag:
            kind = f"{result.verdict}/{result.category}/{result.code}"
            ET.SubElement(case, tag, message=printable(result.reason), type=kind).text = printable(
                result.reproduce
            )
        lines = [
            result.note,
            *(f"{each.id}: {each.describe()}" for each in result.criteria),
            result.path,
        ]
        ET.SubElement(case, "system-out").text = "\n".join(
            printable(each) for each in lines if each
        )
    ET.indent(root)
    return ET.tostring(root, "unicode", xml_declaration=True) + "\n"
