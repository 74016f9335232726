import json
from pathlib import Path

from practice import FAST_LANDING, HARD_LANDING, SLOW_CLIMB


def test_the_oracle_tells_each_kind_of_fix(fork, cli, investigate):
    fork.commit("Land faster", land=FAST_LANDING)
    bad = fork.harmless()
    _, found = investigate("--seeds", 2)
    slots = {
        "no effect": {"other": "pass  # only a comment"},
        "partial": {"land": FAST_LANDING.replace("70", "60")},
        "side effects": {"land": "pass", "climb": SLOW_CLIMB},
        "does not build": {"broken": "def"},
    }
    picks = []
    for name, lines in slots.items():
        fork.git("checkout", "-q", bad)
        picks += ["--pick", fork.commit(name, **lines)]
    patch = fork.git("diff", bad, f"{bad}~3", "--", "trainer.py") + "\n"
    Path("windows.patch").write_bytes(patch.replace("\n", "\r\n").encode("utf-16"))
    Path("stale.patch").write_text(patch.replace("= 70", "= 71").replace("index ", "x "))
    code, out, _ = cli(
        "fix", "--revert", *picks, "--patch", "windows.patch", "--patch", "stale.patch", "--json"
    )
    assert [(each["outcome"], each["identical"]) for each in json.loads(out)] == [
        ("fixes", True), *((name, False) for name in slots), ("fixes", True), ("does not apply", False),
    ]  # fmt: skip
    assert code == 0
    assert "side effects" in (Path(found["path"]) / "report.html").read_text()
    assert cli("fix", *picks[:2])[0] == 1


def test_an_audit_goes_by_the_code(fork, cli):
    fork.git("checkout", "-qb", "upstream")
    fixes = [
        fork.commit(slot, **{slot: f"FIXED = {n}"})
        for n, slot in enumerate(("note", "land", "other"))
    ]
    fork.git("checkout", "-q", "main")
    fork.commit("Mend it too, and go our own way", note="FIXED  =  0", other="OURS = 1")
    Path("fixes.csv").write_bytes(
        "\r\n".join(["Commit;Why", *(f"{each};x" for each in fixes), "abcdef12"]).encode(
            "utf-8-sig"
        )
    )
    code, out, _ = cli("audit", "--repo", fork.path, "--fixes", "fixes.csv", "--json")
    assert [each["status"] for each in json.loads(out)["fixes"]] == [
        "has_fix",
        "old_code",
        "diverged",
        "unknown",
    ]
    assert (code, "not the same as being affected" in out) == (1, True)
    fork.git("checkout", "-q", "upstream")
    fork.commit("Undo", land="pass")
    assert "was undone" in cli("audit", "--repo", fork.path, "--fixes", "fixes.csv")[1]


def test_an_unknown_investigation_and_a_clean_one_have_nothing_to_fix(fork, cli, investigate):
    assert "matches no investigations" in cli("fix")[2]
    fork.prose()
    investigate()
    code, _, err = cli("fix")
    assert (code, "nothing to fix" in err) == (2, True)
    fork.commit("Land hard", land=HARD_LANDING)
    assert cli("investigate", *fork.ends(), "--suite", "autotest")[0] == 2
