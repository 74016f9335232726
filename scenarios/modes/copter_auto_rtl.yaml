schema: 1
intent: AUTO_RTL joins the mission at its landing sequence, and lands where that ends.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 10
  - {mission: landing_sequence.waypoints, run: false}
  - mode: AUTO_RTL
  - wait: not armed
    expect:
      - {id: skips-the-outward-leg, never: true.north < -5}
      - {id: ends-on-the-pad, eventually: "not armed and hypot(true.north - 20, true.east) < 2"}
