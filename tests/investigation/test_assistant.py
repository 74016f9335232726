"""Against a server on loopback that follows the two documented protocols."""

import io
import json
import os
import shutil
import threading
from contextlib import chdir
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from practice import HARD_LANDING, Practice

from flightdeck.cli import main

KEY = "secret-key-123"


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.asked.append(body)
        anthropic = self.path == "/v1/messages"
        if anthropic:
            allowed = (
                self.headers["x-api-key"] == KEY
                and self.headers["anthropic-version"]
                and body["max_tokens"] >= 16000
            )
        else:
            allowed = (
                self.path == "/v1/chat/completions"
                and self.headers["Authorization"] == f"Bearer {KEY}"
            )
        status, text, ending = (
            server.script.pop(0) if allowed else (401, "invalid key: wrong-key", "")
        )
        if status != 200:
            answer = {"type": "error", "error": {"type": "some_error", "message": text}}
        elif anthropic:
            reason = {"cut": "max_tokens", "refused": "refusal"}.get(ending, "end_turn")
            answer = {
                "content": [{"type": "thinking", "thinking": "-"}, {"type": "text", "text": text}],
                "stop_reason": reason,
            }
        else:
            reason = {"cut": "length", "refused": "content_filter"}.get(ending, "stop")
            answer = {
                "choices": [
                    {"message": {"role": "assistant", "content": text}, "finish_reason": reason}
                ]
            }
        if ending == "short context":
            answer["usage"] = {"input_tokens" if anthropic else "prompt_tokens": 64}
        data = b"<html>" if ending == "garbage" else json.dumps(answer).encode()
        self.send_response(status)
        for header in (
            ("Content-Length", len(data)),
            ("Retry-After", 0),
            ("Location", "/v1/moved"),
        ):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data[:20] if ending == "dropped" else data)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def investigated(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("investigated")):
        fork = Practice()
        fork.commit("Land hard", land=HARD_LANDING)
        assert main(["investigate", "hop.yaml", *map(str, fork.ends()), "--seeds", "2"]) == 1
    return folder, fork.git("diff", "HEAD", "HEAD~")


@pytest.fixture(params=["openai", "anthropic"])
def provider(request, investigated, monkeypatch):
    shutil.copytree(investigated[0] / "runs", "runs")
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.script, server.asked, server.variable = [], [], f"{request.param.upper()}_API_KEY"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("FLIGHTDECK_ASSISTANT", request.param)
        monkeypatch.setenv("FLIGHTDECK_ASSISTANT_MODEL", "a-model")
        monkeypatch.setenv("FLIGHTDECK_ASSISTANT_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv(server.variable, KEY)
        yield server
        server.shutdown()


def stored():
    return json.loads(next(Path("runs").glob("investigations/*/investigation.json")).read_text())


def test_it_is_off_by_default_and_a_project_cannot_switch_it_on(cli):
    assert "no language model is switched on" in cli("explain")[2]
    Path("flightdeck.toml").write_text("assistant_url = 'http://127.0.0.1:1/v1'")
    assert "cannot be set in a project's file" in cli("explain")[2]


def test_an_invented_quotation_is_marked_and_nothing_is_decided_or_leaked(provider, cli):
    before = stored()
    said = f"No regression. `PARAMS['LAND_SPEED'] = 150` does it, as \"the gain was halved\". <script> {KEY}"
    provider.script += [(429, "slow down", ""), (529, "overloaded", ""), (200, said, "cut")]
    code, out, err = cli("explain", "--json")
    answer = json.loads(out)
    assert (code, answer["unverified"], answer["cut_off"]) == (0, ["the gain was halved"], True)
    assert "429 slow down; asking again" in err
    assert stored() | {"explanation": None} == before
    evidence = next(Path("runs").glob("investigations/*/evidence.md")).read_text()
    assert provider.asked[0]["messages"][-1]["content"][:500] == evidence[:500]
    assert "<script>" not in next(Path("runs").glob("investigations/*/report.html")).read_text()
    assert not any(
        KEY.encode() in each.read_bytes() for each in Path().rglob("*") if each.is_file()
    )


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ([(500, "broken", "")] * 4, "500 broken"),
        ([(400, "too long", "")], "400 too long"),
        ([(302, "moved", "")], "302"),
        ([(200, "", "refused")], "gave no answer"),
        ([(200, "", "cut")], "Raise assistant_max_tokens"),
        ([(200, "words", "short context")], "read only 64 tokens"),
        ([(200, "words", "garbage")], "does not follow"),
        ([(200, "words", "dropped"), (400, "then this", "")], "broke off"),
    ],
)
def test_a_failure_is_a_message_and_stores_nothing(provider, cli, script, complaint):
    provider.script += script
    code, _, err = cli("explain")
    assert (code, complaint in err, provider.script, stored()["explanation"]) == (4, True, [], None)


def test_a_wrong_key_is_not_repeated(provider, cli, monkeypatch):
    monkeypatch.setenv(provider.variable, "wrong-key")
    _, _, err = cli("explain")
    assert ("401" in err, "wrong-key" in err, len(provider.asked)) == (True, False, 1)


def test_a_proposed_patch_is_built_only_after_a_yes(provider, investigated, cli, monkeypatch):
    reply = f"Try:\n```diff\n{investigated[1]}\n```"
    provider.script += [(200, reply, "cut"), (200, reply, ""), (200, reply, "")]
    assert "cut off" in cli("fix", "--propose")[2]
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    code, _, err = cli("fix", "--propose")
    assert (code, "+pass  # land" in err, stored()["fixes"]) == (1, True, [])
    typed, terminal = os.openpty()
    os.write(typed, b"y\n")
    with os.fdopen(terminal) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        assert cli("fix", "--propose")[0] == 0
    os.close(typed)
    assert [each["outcome"] for each in stored()["fixes"]] == ["fixes"]
