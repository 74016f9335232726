"""Make a branch that undoes real fixes among harmless commits, for `flightdeck explore` to search.

    python ranges.py --repo ~/ardupilot --base fd93c26ac0 --range a
    python ranges.py --repo ~/PX4-Autopilot --base 02e73e3b6f --range px4

The branch is called range-NAME, and the clone's work tree and index are left alone. Each scenario
in the folder NAME stands for the fix whose hash is in its file name. A fix is undone by reversing
its changes to .cpp files (to headers, if it has no others), unless the folder's undo.toml has
edits for it. The other commits come from harmless.toml.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).parent
DOCUMENTS, COMMENTS, TEXTS, REFACTORINGS = 12, 8, 4, 6
PLAIN_COMMENT = r"(?m)^([ \t]+// [A-Za-z][a-z ]{12,}[a-z])$"
# With a fixed author and date, the same base always gives the same hashes.
IDENTITY = {"NAME": "Benchmark", "EMAIL": "bench@example.invalid", "DATE": "2026-07-01T00:00:00Z"}


class Branch:
    """Commits on top of `base`, made in an index of their own."""

    def __init__(self, repo, base, index):
        self.repo = repo
        self.env = os.environ | {"GIT_INDEX_FILE": str(index)}
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_{key}": value for key, value in IDENTITY.items()}
        self.head = self.git("rev-parse", "--verify", f"{base}^{{commit}}").strip()
        self.git("read-tree", self.head)

    def git(self, *args, given=""):
        command = ["git", "-C", self.repo, *args]
        done = subprocess.run(
            command, input=given.encode(), env=self.env, stdout=subprocess.PIPE, check=False
        )
        if done.returncode:
            raise SystemExit(f"git {' '.join(args)} failed")
        return done.stdout.decode()

    def read(self, path):
        return self.git("cat-file", "blob", f":{path}")

    def edit(self, path, pattern, replacement):
        text, count = re.subn(pattern, replacement, self.read(path))
        if not count:
            raise SystemExit(f"{path} has nothing like {pattern}")
        mode = self.git("ls-files", "--stage", path).split()[0]
        blob = self.git("hash-object", "-w", "--stdin", given=text).strip()
        self.git("update-index", "--cacheinfo", f"{mode},{blob},{path}")

    def sources_of(self, fix):
        paths = self.git("diff-tree", "-r", "--name-only", f"{fix}^", fix).splitlines()
        paths = [path for path in paths if "test" not in path.lower()]
        return [path for path in paths if path.endswith(".cpp")] or paths

    def undo(self, fix, edits):
        for edit in edits:
            self.edit(*edit)
        if not edits:
            patch = self.git("diff-tree", "-p", "-U1", fix, f"{fix}^", "--", *self.sources_of(fix))
            self.git("apply", "--cached", "--whitespace=nowarn", given=patch)

    def commit(self, subject):
        tree = self.git("write-tree", "--missing-ok").strip()
        self.head = self.git("commit-tree", tree, "-p", self.head, "-m", subject).strip()
        return self.head


def harmless_edits(branch, table, taken, draw):
    """Thirty edits that change no flight. Comments change only in files that nothing else does."""
    edits = draw.sample(table["texts"], TEXTS) + draw.sample(table["refactorings"], REFACTORINGS)
    taken = taken | {path for path, *_ in [*edits, table["every_flight"]]}
    files = [path for path in branch.git("ls-files").splitlines() if path not in taken]
    documents = [path for path in files if re.fullmatch(table["documents"], path)]
    edits += [
        (path, r"\Z", "\nSee also the manual.\n") for path in draw.sample(documents, DOCUMENTS)
    ]
    sources = [path for path in files if re.fullmatch(table["sources"], path)]
    sources = [path for path in sources if re.search(PLAIN_COMMENT, branch.read(path))]
    return edits + [(path, PLAIN_COMMENT, r"\1.") for path in draw.sample(sources, COMMENTS)]


def make(branch, name):
    tables = tomllib.loads((HERE / "harmless.toml").read_text())
    table = tables["px4" if name == "px4" else "ardupilot"]
    by_edits = tomllib.loads((HERE / name / "undo.toml").read_text())
    fixes = {path.stem.split("_")[-1]: path.stem for path in sorted((HERE / name).glob("*.yaml"))}
    taken = {path for fix in fixes for path in branch.sources_of(fix)}
    draw = random.Random(name)
    changes = [("harmless", edit) for edit in harmless_edits(branch, table, taken, draw)]
    changes += [("fix", fix) for fix in fixes] + [("every_flight", table["every_flight"])]
    draw.shuffle(changes)

    made = {"good": branch.head, "bad": None, "fixes": {}}
    for number, (kind, change) in enumerate(changes, 1):
        if kind == "fix":
            branch.undo(change, by_edits.get(change, []))
        else:
            branch.edit(*change)
        made["bad"] = branch.commit(f"Change {number}")
        if kind == "fix":
            made["fixes"][branch.head] = fixes[change]
        elif kind == "every_flight":
            made["every_flight"] = branch.head
    return made


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repo", required=True, help="a clone of ArduPilot or PX4")
    parser.add_argument("--base", required=True, help="the commit to start from")
    parser.add_argument("--range", required=True, choices=["a", "b", "c", "px4"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        branch = Branch(args.repo, args.base, Path(folder) / "index")
        made = make(branch, args.range)
        name = f"range-{args.range}"
        if not branch.git("branch", "--list", name, "--points-at", branch.head):
            branch.git("branch", name, branch.head)  # git refuses to replace another of that name
    print(json.dumps(made, indent=2))


if __name__ == "__main__":
    main()
