"""Finds the commit of a piece at which a trial first flies differently."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from flightdeck.engine.exploration.aiming.changes import CodeChange
from flightdeck.engine.exploration.builds import Builds
from flightdeck.engine.exploration.judging.differences import Pair, any_contrasts, clear_contrasts
from flightdeck.engine.exploration.judging.flown import TrialFlight
from flightdeck.engine.exploration.pieces import Piece
from flightdeck.engine.firmware.git import Commit, Repo
from flightdeck.engine.messages import msg
from flightdeck.engine.studies.bisection import Bisection, probe_in_words
from flightdeck.engine.studies.symptoms import CommitSide, Culprit


def culprit_of(
    builds: Builds, piece: Piece, pair: Pair, met: Sequence[CodeChange], topic: str = ""
) -> Culprit:
    """`pair` has the trial's flights on the piece's ends, and `met` the changes that are suspected.

    With a `topic`, only a clear difference of that kind counts.
    """
    session, repo = builds.session, Repo(Path(builds.subject.repo))

    @cache
    def flight_on(commit: str) -> TrialFlight:
        if commit in piece.ends:
            return pair[piece.ends.index(commit)]
        return session.fly_trials([(pair.bad.trial, builds.bad(commit), 0)])[0]

    def side_of(commit: str, good: str, _bad: str | None) -> tuple[CommitSide, str]:
        if not (build := builds.build(commit)).path:
            return CommitSide.UNBUILDABLE, build.problem
        probe, wording = (
            Pair(flight_on(good), flight_on(commit)),
            builds.wording(builds.sides((good, commit))),
        )
        if not probe.has_flown:
            return CommitSide.UNCLEAR, probe.bad.run.reason
        contrasts = clear_contrasts([probe], wording) if topic else any_contrasts(probe, wording)
        if any(topic in ("", contrast.topic) for contrast in contrasts):
            return CommitSide.BAD, msg("it flies differently")
        return CommitSide.GOOD, msg("it flies as before")

    def tell(commit: Commit, side: CommitSide, why: str, left: int) -> None:
        session.say(probe_in_words(commit, side, why, left))

    touching = ("log", "--format=%H", "{}..{}".format(*piece.ends), "--")
    paths = sorted({f":(literal){change.path}" for change in met})
    suspects = repo.stdout(*touching, *paths).split() if paths else []
    bisection = Bisection(repo, builds.builder(), side_of, tell)
    return bisection.culprit(repo.commit(piece.ends[0]), repo.commit(piece.ends[1]), suspects)
