# A plane's autotune keeps the time at which a stage began, so that it gets past its first stage.
requires: {autopilot: px4, vehicle: plane}
allow: [crash]
steps: [{takeoff: 50}, {command: DO_AUTOTUNE_ENABLE, params: [1, 0], abandon_after: 1}, {hold: 15s}]
