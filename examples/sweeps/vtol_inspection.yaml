schema: 1
intent: A VTOL takes off, flies a circuit on its wing, and lands vertically, all inside its fence.
requires: {autopilot: ardupilot, vehicle: quadplane}
steps:
  - mission:
      - takeoff: 30
      - waypoint: {north: 350, east: 0, alt: 50}
      - waypoint: {north: 350, east: 250, alt: 50}
      - waypoint: {north: 0, east: 300, alt: 40}
      - land: {north: 0, east: 0}
      - fence: [[-250, -250], [600, -250], [600, 550], [-250, 550]]
expect:
  - {id: in-the-area, always: true.fence_distance > 0, requirement: containment}
  - {id: low, always: true.alt < 120, requirement: ceiling}
