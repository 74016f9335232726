"""What a release offered is still offered, and what names a stored run has not moved."""

import runpy
from pathlib import Path

from flightdeck.engine.firmware.gazebo_airframes import Airframe
from flightdeck.engine.firmware.pins import Profile

HERE = Path(__file__).parent


def test_every_released_command_flag_function_event_and_step_is_still_there():
    offered = set(runpy.run_path(HERE / "surface.py")["surface"]())
    assert set((HERE / "released.txt").read_text().splitlines()) - offered == set()


def test_the_texts_that_enter_a_run_key_are_as_released():
    airframe = Airframe(name="a", firmware="copter", vehicle="copter", world="w.sdf")
    assert repr(airframe) == (
        "Airframe(name='a', firmware='copter', vehicle='copter', world='w.sdf', doc='', spawn='', "
        "replace={}, frame='', param_files=[], params={}, scripts=[], procedures={}, launch=[], "
        "connect='', unclassified='')"
    )
    assert repr(Profile({"a": "b"}, ["c"])) == "Profile(pins={'a': 'b'}, may_be_dirty=['c'])"
