schema: 1
intent: A hovering QuadPlane that loses its transmitter lands where it is.
requires: {vehicle: quadplane}
steps:
  - takeoff: 15
  - hold: 3s
  - fault: rc_loss
    background: true
    expect:
      - {id: lands, eventually: mode == "QLAND", within: 3s}
  - wait: not armed
expect:
  - {id: lands-in-place, metric: landing_offset < 3}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
