# An aileron that also serves as a flap is not deflected while the flaps are up.
requires: {autopilot: px4, vehicle: plane}
allow: [crash]
params: {CA_SV_CS0_FLAP: 0.3}
steps: [{takeoff: 30}]
