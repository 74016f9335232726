# Blended GPS keeps its weights when one receiver loses its fix, and so reports no wild position.
requires: {autopilot: ardupilot, vehicle: copter}
allow: [failsafe]
params: {GPS2_TYPE: 1, SIM_GPS2_ENABLE: 1, GPS_AUTO_SWITCH: 2}
steps: [{takeoff: 5}, {set_param: {SIM_GPS2_ENABLE: 0}}, {hold: 5s}]
