schema: 1
intent: A QuadPlane hovers, flies on its wing, comes back to a hover and lands.
requires: {vehicle: quadplane}
inputs: {height: 30}
steps:
  - takeoff: {alt: height}
  - hold: 5s
    expect:
      - {id: hovers-in-place, metric: hold_drift < 2}
  - id: forward
    transition: plane
    expect:
      - {id: prompt, metric: transition_time < 20}
      - {id: keeps-height, metric: transition_height_loss < 5}
  - hold: 10s
    expect:
      - {id: on-the-wing, always: cruising and airspeed > param("AIRSPEED_MIN")}
  - id: back
    transition: hover
    expect:
      - {id: keeps-height-back, metric: transition_height_loss < 5}
  - land
expect:
  - {id: never-tumbles, metric: peak_rate < 120}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
