schema: 1
intent: A PX4 VTOL hovers, flies and turns on its wing, comes back to a hover and lands.
requires: {autopilot: px4, vehicle: quadplane}
steps:
  - takeoff: 30
  - hold: 5s
    expect:
      - {id: hovers-in-place, metric: hold_drift < 2}
  - transition: plane
    expect:
      - {id: prompt, metric: transition_time < 20}
      - {id: keeps-height, metric: transition_height_loss < 5}
  - hold: 10s
    expect:
      - {id: on-the-wing, always: cruising and airspeed > param("FW_AIRSPD_MIN")}
  - mode: ALTCTL
  - sticks: {roll: 0.5}
    for: 6s
    expect:
      - {id: banks, eventually: true.roll > 10}
      - {id: stays-up, always: true.alt > 20}
  - release: 5s
  - transition: hover
    expect:
      - {id: keeps-height-back, metric: transition_height_loss < 5}
  - land
expect:
  - {id: soft-landing, metric: touchdown_speed < 1.0}
