"""Children start through a launcher that execs, so no Python of ours runs after a fork."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import survivors

from flightdeck.engine.errors import FlightAborted
from flightdeck.engine.process import spawn


def test_the_program_has_the_childs_process_id_and_a_session_of_its_own():
    child = spawn(["sh", "-c", "echo $$; exit 7"], Path.cwd(), {}, stdout=subprocess.PIPE)
    assert os.getsid(child.pid) == child.pid
    assert (int(child.communicate()[0]), child.returncode) == (child.pid, 7)


def test_a_child_that_is_frozen_at_once_does_not_hold_up_its_parent():
    child = spawn(["sh", "-c", "sleep 0.2; exit 7"], Path.cwd(), {})
    child.send_signal(signal.SIGSTOP)
    assert child.poll() is None
    child.send_signal(signal.SIGCONT)
    assert child.wait() == 7


def test_a_program_does_not_inherit_the_signals_that_python_ignores():
    child = spawn(["sh", "-c", "kill -PIPE $$"], Path.cwd(), {})
    assert child.wait() == -signal.SIGPIPE


def test_a_missing_program_is_named():
    with pytest.raises(FlightAborted, match="no-such-program did not start"):
        spawn(["no-such-program"], Path.cwd(), {})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a parent's death signal")
def test_a_child_dies_with_a_parent_that_is_killed():
    code = (
        "import pathlib, time; from flightdeck.engine.process import spawn;"
        "spawn(['sh', '-c', 'echo $$; exec sleep 600'], pathlib.Path(), {}, stdout=1); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    assert survivors([child]) == []
