schema: 1
intent: In OFFBOARD a PX4 copter settles at a velocity, and stands still at zero.
requires: {autopilot: px4, vehicle: copter}
steps:
  - takeoff: 10
  # SIH's drag is one newton for each m/s, which the velocity integrator needs some 10 s to learn.
  - velocity: {north: 3}
    for: 24s
    expect:
      - {id: in-offboard, eventually: mode == "OFFBOARD", within: 2s}
      # SIH's GPS is noisy enough that the true speed of a hover wanders by 0.4 m/s.
      - {id: tracks, metric: velocity_error < 0.7}
      # A velocity setpoint holds no height, so it is the climb rate that is judged.
      - {id: flies-level, always: abs(climb) < 0.5}
  - {velocity: {}, for: 15s}
  - hold: 5s
    expect:
      - {id: stands-still, always: groundspeed < 0.5}
  - land
