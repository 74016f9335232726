schema: 1
role: land
intent: Fly a base leg and a 4 degree final from the south, and land at home. It replaces the vehicle's mission.
requires: {autopilot: ardupilot, vehicle: plane}
steps:
  - mission:
      - waypoint: {north: -900, east: 300, alt: 50}
      - waypoint: {north: -900, east: 0, alt: 45}
      - waypoint: {north: -450, east: 0, alt: 30}
      - land: {north: 0, east: 0}
