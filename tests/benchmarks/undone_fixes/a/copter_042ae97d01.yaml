# A return's final descent is complete within 0.2 m of its height, not within 1 m.
requires: {autopilot: ardupilot, vehicle: copter}
allow: [crash, ground_contact]
params: {RTL_ALT_FINAL_M: 0.1, RTL_ALT_M: 3, RTL_LOIT_TIME: 0}
steps:
  - {mission: [{takeoff: 3}, return], wait: false}
  - wait: waypoint >= 2
  - {fault: baro_glitch, by: 0.7, background: true}
  - hold: 35s
expect: [{metric: disarm_delay > 8}]
