# The same behaviour as autotest's Copter.InvalidJumpTags.
schema: 1
intent: A jump to a tag that no item has fails, and one to an impossible tag is denied.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - {command: DO_JUMP_TAG, params: [65535], refused: FAILED}
  - {command: DO_JUMP_TAG, params: [65536], refused: DENIED}
