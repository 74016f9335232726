schema: 1
intent: From far away a copter climbs to its return height, flies home and lands there.
requires: {vehicle: copter}
inputs: {height: 8, distance: 100}
params:
  ardupilot:
    RTL_ALT: {value: 2000, why: "return at 20 m, well above the outbound leg"}
  px4:
    RTL_RETURN_ALT: {value: 20, why: "return at 20 m, well above the outbound leg"}
steps:
  - takeoff: {alt: height}
  - goto: {north: distance, east: distance / 2, alt: height}
  - id: home
    return:
    expect:
      - {id: climbs-first, never: 10 < true.home_distance < 0.8 * distance and alt < 18}
      - {id: no-higher, never: alt > 23}
      - {id: arrives, eventually: true.home_distance < 2}
expect:
  - {id: lands-at-home, metric: landing_offset < 2}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
