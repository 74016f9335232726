schema: 1
role: land
intent: Descend, stop the rotor on the ground, and disarm.
requires: {autopilot: ardupilot, vehicle: copter, capabilities: helicopter}
steps:
  - mode: land
  - wait: not airborne
    timeout: 60 + 2 * max(alt, 0)
  - switch: {channel: 8, pwm: 1000}
  - wait: not armed
