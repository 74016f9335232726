schema: 1
intent: A copter that is flown through its fence turns back and lands at home.
requires: {autopilot: ardupilot, vehicle: copter}
inputs: {radius: 50}
params:
  FENCE_ENABLE: 1
  FENCE_TYPE: {value: 2, why: a circle around home}
  FENCE_RADIUS: radius
  FENCE_ACTION: {value: 1, why: return on a breach}
steps:
  - takeoff: 10
  - mode: POSHOLD          # unlike LOITER, it does not stop short of the fence
  - sticks: {pitch: -0.4}
  - wait: true.home_distance > radius
    timeout: 60s
  - release: 3s
    expect:
      - {id: turns-back, eventually: mode == "RTL", within: 2s}
  - wait: not armed
expect:
  - {id: stays-near, never: true.home_distance > radius + 30}
  - {id: lands-at-home, metric: landing_offset < 2}
