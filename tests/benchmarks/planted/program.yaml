schema: 1
intent: A companion program stops the motors if one of three faults begins while it is busy.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - {program: ["{python}", guard.py, "{mavlink}"], background: true}
  - mission:
      - takeoff: 5
      - waypoint: {north: 20, east: 0, alt: 5}
      - land
