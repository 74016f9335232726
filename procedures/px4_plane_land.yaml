schema: 1
role: land
intent: Fly a base leg and a 4 degree final from the south, and land at home. It replaces the vehicle's mission.
requires: {autopilot: px4, vehicle: plane}
steps:
  - mission:
      - waypoint: {north: -600, east: 200, alt: 35}
      - waypoint: {north: -600, east: 0, alt: 30}
      - waypoint: {north: -400, east: 0, alt: 28}
      - land: {north: 0, east: 0}
