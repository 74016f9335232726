schema: 1
role: transition
intent: Fly straight and level on the wing in CRUISE, or come to a hover in QLOITER.
requires: {autopilot: ardupilot, vehicle: [quadplane, tailsitter]}
inputs: {to_plane: true}
steps:
  - {mode: CRUISE, when: to_plane}
  - {wait: cruising, when: to_plane, timeout: 60s}
  - {mode: QLOITER, when: not to_plane}
  - {wait: hovering and groundspeed < 1, when: not to_plane, timeout: 60s}
