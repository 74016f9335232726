"""What `lua` puts on the autopilot's memory card."""

from pathlib import Path

import pytest
from helpers import write

from flightdeck.engine.errors import InputError
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.spec.scenario.reader import read_scenario


def scenario_with(lua):
    return read_scenario(write(f"lua: {lua}\nsteps: [arm]"), vocabulary())


def test_scripts_and_data_reach_it_byte_for_byte():
    script, table = b"\xef\xbb\xbfname = '\xe9'\r\n", bytes(range(256))
    Path("a.lua").write_bytes(script)
    Path("table.bin").write_bytes(table)
    assert scenario_with("[a.lua, table.bin]").card == {"scripts/a.lua": script, "table.bin": table}


def test_a_folders_data_keeps_its_place_beside_the_scripts():
    for name in ("own/a.lua", "own/data/route.txt", "own/README.md", "card/scripts/b.txt"):
        write("x", name)
    places = set(scenario_with("[own, card/scripts/b.txt]").card)
    assert places == {"scripts/a.lua", "scripts/data/route.txt", "scripts/b.txt"}


def test_a_changed_data_file_is_another_scenario():
    write("x = 1", "a.lua")
    hashes = set()
    for limit in ("42", "43"):
        write(limit, "limits.txt")
        hashes.add(scenario_with("[a.lua, limits.txt]").hash)
    assert len(hashes) == 2


@pytest.mark.parametrize(
    ("lua", "words"),
    [("[a.lua, eeprom.bin]", "needs the name eeprom.bin"), ("[eeprom.txt]", "no script")],
)
def test_what_would_not_be_read_as_it_was_given_is_refused(lua, words):
    for name in ("a.lua", "eeprom.bin", "eeprom.txt"):
        write("x", name)
    with pytest.raises(InputError, match=words):
        scenario_with(lua).require_usable_files()
