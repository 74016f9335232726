# The same behaviour as autotest's Copter.SplineLastWaypoint.
schema: 1
intent: A mission may end on a spline waypoint.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - {mission: [{takeoff: 10}, {spline: {north: 130, east: 60, alt: 100}}], wait: false}
  - wait: alt > 15
  - return
