schema: 1
intent: In LOITER a copter keeps its height when its rangefinder finds no ground.
requires: {autopilot: ardupilot, vehicle: copter}
params: {RNGFND1_TYPE: 100, RNGFND1_MIN: 0, RNGFND1_MAX: 40}
steps:
  - mode: LOITER
  - arm
  - sticks: {throttle: 0.5}
  - wait: alt > 14
  - release
  - hold: 5s
  - {fault: rangefinder_failure, for: 8s, expect: [{id: level, metric: max(true.alt) - min(true.alt) < 1}]}
  - land
