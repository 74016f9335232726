schema: 1
intent: Four choices of parameters that are each wrong at one spot of a route.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  RTL_CLIMB_MIN: 1000
  FS_GCS_ENABLE: 5
  BATT_LOW_VOLT: 11
  BATT_FS_LOW_ACT: 2
  LOIT_BRK_DELAY: 2
steps:
  - mission:
      - takeoff: 10
      - speed: 6
      - waypoint: {north: 70, east: 0, alt: 10}
      - waypoint: {north: 70, east: 25, alt: 16}
      - waypoint: {north: 70, east: 70, alt: 8}
      - land
expect:
  - {id: ceiling, always: true.alt < 25}
  - {id: road, never: true.alt < 1 and abs(true.north - 45) < 4.5}
  - {id: mast, never: "hypot(true.north - 35, true.east - 26) < 2"}
  - {id: wall, always: true.north < 75}
