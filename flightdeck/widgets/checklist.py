"""The steps and criteria of the flight, filling in as it goes."""

from __future__ import annotations

from collections.abc import Sequence

from flightdeck.engine.judge.criteria import NOT_JUDGED, Finding
from flightdeck.engine.judge.record import StepRecord
from flightdeck.widgets.ink import Ink, Line, mark


def margin_of(finding: Finding) -> str:
    return "" if finding.margin is None else f"{finding.margin:+.2f} {finding.unit}".strip()


class Checklist(Ink):
    def draw(self, steps: Sequence[StepRecord], findings: Sequence[Finding], final: bool) -> None:
        width, height = self.size
        lines: list[Line] = []
        focus = 0
        for step in steps[-200:]:
            if "/" not in step.id or step.status not in ("done", "skipped"):
                sign, role = mark(step.status)
                indent = "  " * step.id.count("/")
                lines.append(
                    [
                        (f"{indent}{sign} ", role),
                        (step.summary, "soft" if step.status == "not_reached" else ""),
                    ]
                )
            lines += [
                self._criterion(each, final, "  ") for each in findings if each.step == step.id
            ]
            if step.status in ("running", "failed", "refused") or (
                step.status == "done" and not final
            ):
                focus = len(lines)
        lines += [self._criterion(each, final, "") for each in findings if not each.step]
        if final and (
            failed := [index for index, line in enumerate(lines, 1) if line[0][1] == "bad"]
        ):
            focus = failed[0]
        elif final:
            focus = len(lines)
        first = max(0, min(focus - height * 2 // 3, len(lines) - height))
        held = sum(each.outcome == "passed" for each in findings)
        self.entitle(f"checklist, {held} of {len(findings)} held" if findings else "steps")
        self.show(
            lines[first : first + height] or [[("Orders are listed here.", "soft")]] * bool(width)
        )

    def _criterion(self, finding: Finding, final: bool, indent: str) -> Line:
        pending = finding.outcome == NOT_JUDGED and not final
        sign, role = ("○", "soft") if pending else mark(finding.outcome)
        margin = margin_of(finding)
        room = max(0, self.size.width - len(indent) - len(margin) - 3)
        name = finding.id.rpartition("/")[2][:room]
        rest = f"  {finding.text}"[: room - len(name)]
        return [
            (f"{indent}{sign} ", role),
            (name, ""),
            (rest.ljust(room - len(name)), "soft"),
            (f" {margin}", "" if pending else role),
        ]
