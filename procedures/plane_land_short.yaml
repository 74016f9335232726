schema: 1
intent: Fly a short base leg and final from the south, and land a slow plane at home. It replaces the mission.
requires: {autopilot: ardupilot, vehicle: plane}
steps:
  - mission:
      - waypoint: {north: -350, east: 120, alt: 25}
      - waypoint: {north: -350, east: 0, alt: 20}
      - waypoint: {north: -220, east: 0, alt: 13}
      - land: {north: 0, east: 0}
