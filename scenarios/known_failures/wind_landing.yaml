# Fails on ArduCopter 4.7-dev. To hold its place the copter leans 22 degrees into this wind, and its
# landing detector waits for a demand under 15 degrees. So it sits on the ground, armed.
schema: 1
intent: A copter that lands in a strong wind notices the ground, and disarms.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 10
  - {fault: wind, speed: 8, from: 270, background: true}
  - hold: 20s
  - mode: LAND
  - wait: true.alt < 0.2
  - hold: 20s
    expect:
      - {id: disarms, eventually: not armed}
