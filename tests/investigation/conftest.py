import json

import pytest
from practice import Practice


@pytest.fixture
def fork():
    return Practice()


@pytest.fixture
def investigate(cli, fork):
    def run(*words, good=None, bad="HEAD"):
        code, out, err = cli("investigate", "hop.yaml", *fork.ends(good, bad), "--json", *words)
        assert out, err
        return code, json.loads(out)

    return run
