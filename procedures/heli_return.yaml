schema: 1
role: return
intent: Fly home, land there, and stop the rotor.
requires: {autopilot: ardupilot, vehicle: copter, capabilities: helicopter}
steps:
  - mode: return
  - wait: not airborne
    timeout: 120 + 2 * max(alt, 0) + home_distance / 2
  - switch: {channel: 8, pwm: 1000}
  - wait: not armed
  - {id: at-home, wait: home_distance < 15, timeout: 1s}
