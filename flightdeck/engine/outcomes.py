"""The words in which a run and its parts end. Each is stored, and compares, as its text."""

from __future__ import annotations

from enum import StrEnum, auto

from flightdeck.engine.messages import msg


class Verdict(StrEnum):
    """Of a run. Only a pass and a fail say something about the aircraft."""

    PASS = auto()
    FAIL = auto()
    INVALID = auto()
    ERROR = auto()
    SKIPPED = auto()


class Category(StrEnum):
    """Where a verdict other than a pass comes from."""

    ACCEPTANCE = auto()
    PROCEDURE = auto()
    VEHICLE_READINESS = auto()
    ENVIRONMENT = auto()
    EVIDENCE = auto()
    INFRASTRUCTURE = auto()
    REGRESSION = auto()
    """Only `gate` gives it."""


class Code(StrEnum):
    """Why a run did not pass. A plug-in's step may end a flight with a code of its own."""

    ABANDONED = auto()
    ANOTHER_VEHICLE = auto()
    ARMING = auto()
    ARMING_REFUSED = auto()
    ARTEFACT_MISSING = auto()
    AUTOTEST_BROKE = auto()
    BAD_ARGUMENT = auto()
    CANCELLED = auto()
    COLLISION = auto()
    CONNECT_FAILED = auto()
    CRASHED = auto()
    CRITERION_FAILED = auto()
    DISARMED_UNPROVEN = auto()
    DISK_FULL = auto()
    FAILSAFE = auto()
    FALSE_POSITION = auto()
    FAULT_LAPSED = auto()
    FAULT_NOT_ACTIVATED = auto()
    FAULT_NOT_CLEARED = auto()
    FAULT_UNPROVEN = auto()
    FENCE_EXIT = auto()
    FIRMWARE_CHANGED = auto()
    FIRMWARE_CRASHED = auto()
    FIRMWARE_INTERNAL_ERROR = auto()
    GDB_FAILED = auto()
    GROUND_CONTACT = auto()
    HOME_UNPROVEN = auto()
    INTERNAL_ERROR = auto()
    LIFT_OFF = auto()
    LINK_FAILED = auto()
    MISSED_TARGET = auto()
    MISSION_DIFFERS = auto()
    MISSION_INTERRUPTED = auto()
    MISSION_REFUSED = auto()
    MISSION_UNSUPPORTED = auto()
    MODEL_INCOMPLETE = auto()
    MODE_CHANGE = auto()
    NOTHING_FLOWN = auto()
    NOT_A_SIMULATOR = auto()
    NOT_FLYING = auto()
    NOT_REFUSED = auto()
    NO_ACK = auto()
    NO_DATA = auto()
    NO_FIBERS = auto()
    NO_INSTANCE = auto()
    NO_MECHANISM = auto()
    NO_MODE = auto()
    NO_PARAMETERS = auto()
    NO_PRIVATE_NETWORK = auto()
    NO_PROCEDURE = auto()
    NO_ROS2 = auto()
    NO_TERRAIN = auto()
    OFF_COURSE = auto()
    ON_GROUND_UNPROVEN = auto()
    PARAM_MISSING = auto()
    PARAM_NOT_SET = auto()
    PLUGIN_FAILED = auto()
    PORT_TAKEN = auto()
    POSITION_FAILED = auto()
    POSITION_UNPROVEN = auto()
    PREARM_FAILED = auto()
    PREARM_UNPROVEN = auto()
    PROCESS_FAILED = auto()
    PROFILE_MISMATCH = auto()
    PROGRAM_FAILED = auto()
    PROGRAM_NOT_CONNECTED = auto()
    PROGRAM_STUCK = auto()
    PROGRAM_TOO_LOUD = auto()
    REBOOTED = auto()
    REQUIREMENTS_UNMET = auto()
    SCRIPTS_NOT_LOADED = auto()
    SCRIPT_ERROR = auto()
    SENSORS_UNPROVEN = auto()
    SIMULATOR_FROZEN = auto()
    SIMULATOR_KILLED = auto()
    SITL_NOT_CONNECTED = auto()
    SKIPPED_ITEMS = auto()
    STATE_CHANGED = auto()
    STEP_INTERRUPTED = auto()
    STEP_REFUSED = auto()
    STEP_TIMEOUT = auto()
    STICKS_IGNORED = auto()
    TEST_FAILED = auto()
    TOPIC_MISMATCH = auto()
    UNFINISHED = auto()
    UNSETTLED = auto()
    UNSUPPORTED = auto()
    WORKER_LOST = auto()
    WORLD_FAILED = auto()
    WRONG_REFUSAL = auto()
    WRONG_START = auto()


ABOUT_PARAMETERS = (Code.PARAM_MISSING, Code.PARAM_NOT_SET, Code.NO_PARAMETERS)
FAILED_STARTS = (*(code for code in Code if code.endswith("_failed")), Code.NO_PARAMETERS)
"""With the verdict `error`, these say that the simulator did not come up."""


class StepStatus(StrEnum):
    """How far a step came."""

    NOT_REACHED = auto()
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    REFUSED = auto()
    ABANDONED = auto()
    SKIPPED = auto()
    INTERRUPTED = auto()


class CheckOutcome(StrEnum):
    """The outcome of a criterion or a standing check."""

    PASSED = auto()
    FAILED = auto()
    NOT_JUDGED = auto()
    ALLOWED = auto()
    """A standing check that the scenario waives."""


class FaultState(StrEnum):
    """How far a fault has come."""

    INJECTED = auto()
    ACTIVATED = auto()
    UNPROVEN = auto()
    CLEARED = auto()
    NOT_CLEARED = msg("not cleared")


class Tier(StrEnum):
    """How much a flight can prove, by what simulated it."""

    TRAINER = auto()
    SITL = auto()
    GAZEBO = auto()


class ProgramClock(StrEnum):
    """The time that a program keeps."""

    VEHICLE = auto()
    WALL = auto()
