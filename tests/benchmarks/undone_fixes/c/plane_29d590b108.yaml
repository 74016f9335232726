# A plane that begins to loiter well inside a large circle does not turn the wrong way first.
requires: {autopilot: ardupilot, vehicle: plane}
params: {WP_LOITER_RAD: 400}
steps: [{takeoff: 40}, {mode: FBWB}, {hold: 3s}, {mode: LOITER}, {hold: 20s}]
