schema: 1
role: transition
intent: Fly straight and level on the wing, or come to a hover, in the position mode.
requires: {autopilot: px4, vehicle: quadplane}
inputs: {to_plane: true}
steps:
  - mode: POSCTL
  - {command: DO_VTOL_TRANSITION, params: [4], when: to_plane}
  - {wait: cruising, when: to_plane, timeout: 60s}
  - {command: DO_VTOL_TRANSITION, params: [3], when: not to_plane}
  - {wait: hovering and groundspeed < 1, when: not to_plane, timeout: 60s}
