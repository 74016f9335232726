"""Simulators that wait to be forked, so that a beginning which flights share is simulated once.

A checkpoint is a stopped simulator, and every round that led there. A flight hears those rounds as
if it were flying. If it answers each as the first flight did, the checkpoint is in the very state
that its own simulator would be in.
"""

from __future__ import annotations

import fcntl
import os
import pickle
import shutil
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.simulators.fibers.link import ANSWER_SECONDS, QUIT, Fork

MOST = 64
"""Checkpoints at once. The one that was used longest ago makes room."""
BOOT_SECONDS = 15.0
"""For which a flight waits while another flies the beginning for it."""
_LIFELINE, _BOOT, _SOCKET, _WORK = "lifeline", "boot", "socket", "work"


class Round(NamedTuple):
    """What the simulator wrote before one stop, and our answer."""

    heard: bytes
    answer: bytes
    seed: int | None = None
    """If its random numbers were given another."""
    cues: bytes = b""


class Boot(NamedTuple):
    """How a checkpoint came about. Its last round is still to be answered."""

    rounds: Sequence[Round]
    command: str
    console: bytes
    unread: bytes
    """What had been sent to the simulator, and still waited for it."""


@contextmanager
def checkpoint_folder() -> Iterator[Path]:
    """Where flights share checkpoints. The kernel ends them on leaving, or when we are killed."""
    with TemporaryDirectory(prefix="flightdeck-", ignore_cleanup_errors=True) as name:
        os.mkfifo(lifeline := Path(name, _LIFELINE))
        with lifeline.open("r+b", buffering=0):
            yield Path(name)


class Checkpoint:
    """The place for one beginning."""

    def __init__(self, folder: Path, key: str) -> None:
        self.folder = folder / key
        self._turn = ExitStack()

    def find(self, waiting: Callable[[], None]) -> Boot | None:
        """If there is none, others who ask wait until `save` or `close`."""
        deadline = time.monotonic() + BOOT_SECONDS
        with passing_over(OSError):
            lock = self._turn.enter_context(self.folder.with_suffix(".lock").open("w"))
            while not _took(lock.fileno()) and time.monotonic() < deadline:
                waiting()
                time.sleep(0.01)
            boot: Boot = pickle.loads((self.folder / _BOOT).read_bytes())
            os.utime(self.folder / _BOOT)
            self.close()
            return boot
        return None

    def save(self, control: socket.socket, work: Path, boot: Boot) -> None:
        """Of the stopped simulator behind `control`. If that fails, the others boot by themselves."""
        folder = self.folder
        with self._turn, passing_over(OSError), ExitStack() as opened:
            boots = sorted(folder.parent.glob(f"*/{_BOOT}"), key=lambda path: path.stat().st_mtime)
            for path in boots[: 1 - MOST]:
                _discard(path.parent)
            shutil.copytree(work, folder / _WORK, symlinks=True)
            requests = opened.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
            requests.bind(str(folder / _SOCKET))
            nowhere = opened.enter_context(Path(os.devnull).open("r+b")).fileno()
            lifeline = os.open(folder.parent / _LIFELINE, os.O_RDONLY | os.O_NONBLOCK)
            opened.callback(os.close, lifeline)
            Fork(control, [requests.fileno(), nowhere, nowhere], folder / _WORK, lifeline).close()
            (draft := folder / "draft").write_bytes(pickle.dumps(boot))
            draft.replace(folder / _BOOT)

    def fork(self, streams: Sequence[int], work: Path, lifeline: int) -> Fork:
        """A simulator that goes on in `work`, which must not exist. Raises OSError."""
        shutil.copytree(self.folder / _WORK, work, symlinks=True)
        try:
            with _connected(self.folder) as requests:
                return Fork(requests, streams, work, lifeline)
        except OSError:
            _discard(self.folder)
            raise

    def close(self) -> None:
        self._turn.close()


def _took(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _connected(folder: Path) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as requests:
        requests.settimeout(ANSWER_SECONDS)
        requests.connect(str(folder / _SOCKET))
        yield requests


def _discard(folder: Path) -> None:
    with passing_over(OSError), _connected(folder) as requests:
        requests.send(QUIT)
    shutil.rmtree(folder, ignore_errors=True)
