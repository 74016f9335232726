schema: 1
intent: A plane takes off from the runway, circles at its loiter radius, and lands at home.
requires: {vehicle: plane}
inputs: {height: 50}
steps:
  - takeoff: {alt: height}
  - hold: 25s
  - id: circling
    hold: 40s
    expect:
      - {id: radius, metric: abs(loiter_radius - param("WP_LOITER_RAD")) < 20}
      - {id: level, always: abs(alt - height) < 5}
      - {id: cruise-speed, metric: abs(mean_airspeed - param("AIRSPEED_CRUISE")) < 2}
  - land
expect:
  - {id: no-stall, metric: stall_margin > 0}
  - {id: no-overspeed, metric: overspeed_margin > 0}
  - {id: soft-landing, metric: touchdown_speed < 1.5}
  - {id: lands-near-home, metric: landing_offset < 100}
