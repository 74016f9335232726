schema: 1
intent: With Dijkstra's avoidance, a copter's mission goes around an exclusion fence that lies across its way.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  OA_TYPE: 2
  OA_MARGIN_MAX: 5
  FENCE_TYPE: {value: 4, why: polygons only}
  WPNAV_SPEED: 400
steps:
  - mission: obstacle.txt    # from 35 to 55 m north, and from 15 m west to 10 m east
  - set_param: {FENCE_ENABLE: 1}
  - mission:
      - takeoff: 10
      - waypoint: {north: 90, east: 0}
      - land: {}
    expect:
      - {id: gets-past, eventually: true.north > 88}
expect:
  - {id: keeps-out, never: 35 < true.north < 55 and -15 < true.east < 10}
