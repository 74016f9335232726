schema: 1
intent: A plane obeys the sticks in FBWA, holds its height in CRUISE, flies to a point, and returns.
requires: {vehicle: plane}
steps:
  - takeoff: 80
  - mode: FBWA
  - sticks: {roll: 0.5, throttle: 0.2}
    for: 6s
    expect:
      - {id: banks-by-half, eventually: abs(true.roll - param("ROLL_LIMIT_DEG") / 2) < 4, within: 3s}
  - release: 4s
    expect:
      - {id: levels-wings, eventually: abs(true.roll) < 3}
  - mode: CRUISE
  - hold: 8s
  - hold: 15s
    expect:
      - {id: holds-height, metric: height_error < 3}
      - {id: flies-straight, always: abs(true.roll) < 10}
  - goto: {north: -600, east: 300, alt: 90}
  - return
expect:
  - {id: clear-of-the-ground, never: mode != "TAKEOFF" and true.alt < 40}
  - {id: no-stall, metric: stall_margin > 0}
