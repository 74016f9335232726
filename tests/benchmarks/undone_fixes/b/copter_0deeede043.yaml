# The motors' spool-up is blocked for the takeoff checks only once they have spun up.
requires: {autopilot: ardupilot, vehicle: copter}
# Only about one spool-up time in eight shows it, by its phase against the checks, which run at 50 Hz.
params: {MOT_SPOOL_TIME: 0.5075}
steps: [{takeoff: 2}]
