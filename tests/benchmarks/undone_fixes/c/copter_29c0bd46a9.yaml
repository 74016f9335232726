# A notch for each motor gets at least one filter, even if there are no motors yet at boot.
requires: {autopilot: ardupilot, vehicle: copter}
preconditions: {prearm: false}
params: {FRAME_CLASS: 0, INS_HNTCH_ENABLE: 1, INS_HNTCH_OPTS: 2}
steps: [{set_param: {FRAME_CLASS: 1}}, {takeoff: 3}]
