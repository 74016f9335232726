"""Installs a source into a clean environment outside the checkout, and uses it there.

python tests/installed.py                 a wheel that is built from this checkout
python tests/installed.py git+file://...  anything else that pip takes
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def install_and_use(source=None):
    with tempfile.TemporaryDirectory() as scratch:
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("FLIGHTDECK_", "PYTHONPATH"))
        }
        environment = kept | {
            f"XDG_{each}_HOME": f"{scratch}/{each}" for each in ("CONFIG", "DATA")
        }

        def run(*words):
            subprocess.run(words, cwd=scratch, env=environment, check=True)

        run(sys.executable, "-m", "venv", "clean")
        pip = ("clean/bin/pip", "--quiet", "--disable-pip-version-check")
        if not source:
            run(*pip, "wheel", "--no-deps", ROOT)
            (source,) = Path(scratch).glob("*.whl")
        run(*pip, "install", "--no-compile", source)
        run("clean/bin/flightdeck", "run", "hover")
        run("clean/bin/flightdeck", "init", "team")
        turkish = ["clean/bin/flightdeck", "show", "--lang", "tr"]
        assert subprocess.check_output(turkish, cwd=scratch, env=environment).startswith(
            "GEÇTİ".encode()
        )
        if shutil.which("cc"):
            fibers = "from flightdeck.engine.simulators.fibers.library import compiled; compiled()"
            run("clean/bin/python", "-I", "-c", fibers)
        run("clean/bin/python", "-I", __file__, "--inside")


async def open_cockpit():
    from flightdeck.app import Flightdeck
    from flightdeck.engine.folders import bundled
    from flightdeck.engine.settings import Settings

    for folder in ("docs", "themes", "scenarios", "procedures"):
        assert ROOT not in bundled(folder).parents
    async with Flightdeck(Settings(theme="light")).run_test() as pilot:
        await pilot.press("3")
        await pilot.pause()
        await pilot.app.workers.wait_for_complete()
        assert (pilot.app.theme, list(pilot.app._notifications)) == ("light", [])
        assert "The flightdeck manual" in pilot.app.screen.query_one("Reader").sections[0]


if __name__ == "__main__":
    if sys.argv[1:] == ["--inside"]:
        asyncio.run(open_cockpit())
    else:
        install_and_use(*sys.argv[1:])
