"""A range of commits, cut so that no commit whose effect is known hides that of another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

from flightdeck.engine.exploration.aiming.changes import Changes, CodeChange, Sources, own_files
from flightdeck.engine.exploration.aiming.tracing import Tracer
from flightdeck.engine.exploration.builds import Builds, has_counts
from flightdeck.engine.exploration.judging.differences import Wording
from flightdeck.engine.exploration.record import Discovery
from flightdeck.engine.exploration.session import Side
from flightdeck.engine.firmware.recipes import changed_inputs, further_inputs
from flightdeck.engine.source.parameters import Declared
from flightdeck.engine.studies.symptoms import Culprit

Ends = tuple[str, str]
FEW_CHANGES = 8
"""A commit that changes no more functions than this is one cause. A larger one may be several."""


class Piece:
    """Two neighbouring cuts, and what differs between them. Without a repository it is the two sides."""

    def __init__(self, builds: Builds, ends: Ends, changes: Sequence[CodeChange]) -> None:
        self._builds, self.ends, self.changes = builds, ends, changes

    @cached_property
    def good(self) -> Side:
        return self._builds.good(self.ends[0])

    @cached_property
    def bad(self) -> Side:
        return self._builds.bad(self.ends[1])

    @cached_property
    def wording(self) -> Wording:
        return self._builds.wording((self.good, self.bad))

    @cached_property
    def old_tracer(self) -> Tracer | None:
        counts = (
            self._builds.counted
            and self._builds.subject.compares
            and has_counts(self.good.firmware)
        )
        return Tracer(Path(self.good.firmware), self.changes, is_new=False) if counts else None

    @cached_property
    def tracer(self) -> Tracer | None:
        counts = self._builds.counted and has_counts(self.bad.firmware)
        return Tracer(Path(self.bad.firmware), self.changes, is_new=True) if counts else None

    @property
    def findings(self) -> list[Discovery]:
        """Of any vehicle."""
        findings = self._builds.session.record.findings
        return [finding for finding in findings if tuple(finding.cut) == self.ends]

    @property
    def is_one_cause(self) -> bool:
        return 0 < len(self.changes) <= FEW_CHANGES

    def finding_for(self, change: CodeChange) -> Discovery | None:
        """In a large commit or a merge, a finding stands for the files whose changed functions it runs."""
        for finding in self.findings:
            files = {other.path for other in self.changes if other.name in finding.functions}
            if (self.is_one_cause and finding.ends == self.ends) or change.path in files:
                return finding
        return None

    @property
    def open_changes(self) -> list[CodeChange]:
        """A slight finding leaves them open, as a clear one may yet be had."""
        if list(self.ends) in self._builds.session.record.taken_back:
            return []
        found = ((change, self.finding_for(change)) for change in self.changes)
        return [change for change, finding in found if not (finding and finding.clear)]


class Range:
    """One vehicle's view of the cuts, which all vehicles share."""

    def __init__(
        self, builds: Builds, sources: Sources | None, declared: Sequence[Declared]
    ) -> None:
        self._builds, self._sources, self._declared = builds, sources, declared
        self._record, subject = builds.session.record, builds.subject
        self.ends = subject.good, subject.bad
        self._line = list(self.ends)
        self._unbuildable = set[str]()
        self.piece, self.changes = cache(self._piece), cache(self._changes)
        if sources:
            self._line = [
                commit.id for commit in sources.repo.line(*map(sources.repo.commit, self.ends))
            ]

    def _changes(self, ends: Ends) -> Changes:
        assert self._sources
        repo, target = self._sources.repo, self._builds.target
        further = further_inputs(self._builds.session.settings)
        paths = own_files(repo, ends[1], target, changed_inputs(repo, *ends, target, further))
        return Changes(self._sources, ends, target, paths, self._declared)

    def _piece(self, ends: Ends) -> Piece:
        """Without what a later commit of the range takes back whole."""
        if not self._sources:
            return Piece(self._builds, ends, [])
        lasting = {change.path for change in self.changes(self.ends).all}
        own = [change for change in self.changes(ends).all if change.path in lasting]
        return Piece(self._builds, ends, own)

    @property
    def pieces(self) -> list[Piece]:
        """Oldest first."""
        cuts = set(self._record.cuts) - self._unbuildable
        inner = [commit for commit in self._line[1:-1] if commit in cuts]
        return [self.piece(ends) for ends in pairwise([self.ends[0], *inner, self.ends[1]])]

    def can_build(self, piece: Piece) -> bool:
        """A cut at which this vehicle does not build is given up, which joins two pieces."""
        inner = [end for end in piece.ends if end not in self.ends]
        broken = [end for end in inner if not self._builds.build(end).path]
        self._unbuildable.update(broken)
        return not broken

    def cut_around(self, culprit: Culprit) -> Ends:
        """One in a merged branch is cut out with the whole merge."""
        on_the_line = [
            self._line.index(commit.id)
            for commit in (*culprit.merges, *culprit.candidates)
            if commit.id in self._line
        ]
        ends = self._line[min(on_the_line) - 1], self._line[max(on_the_line)]
        self._record.cuts += [end for end in ends if end not in self._record.cuts]
        return ends
