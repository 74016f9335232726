schema: 1
role: takeoff
intent: Take off by a mission item, then circle at the height. It replaces the vehicle's mission.
requires: {autopilot: ardupilot, vehicle: plane}
inputs: {height: 50}
steps:
  - mission:
      - takeoff: height
      - loiter: {north: 500, east: 0}
    wait: false
  - wait: waypoint >= 2 and abs(alt - height) < 2 and abs(climb) < 1
    timeout: 60 + height
  - mode: LOITER
