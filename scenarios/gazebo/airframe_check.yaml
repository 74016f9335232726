schema: 1
intent: An airframe takes off, changes mode in flight, and lands. In Gazebo this verifies a model.
steps:
  - takeoff
  - id: aloft
    hold: 2s
    expect:
      - {id: truly-aloft, always: true.alt > 4 and airborne}
  - mode: altitude
  - id: in-mode
    hold: 3s
    expect:
      - {id: keeps-mode, always: mode == "altitude"}
      - {id: stays-up, always: true.alt > 4}
      - {id: under-control, metric: peak_rate < 120}
  - land
  - id: down
    hold: 1s
    expect:
      - {id: at-rest, always: not armed and true.alt < 2 and true.groundspeed < 1}
expect:
  - {id: soft-landing, metric: touchdown_speed < 1.5}
