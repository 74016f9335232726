schema: 1
intent: A submarine follows a mission at two depths, and surfaces at home.
requires: {vehicle: sub}
steps:
  - do: sub_dive
  - mission:
      - waypoint: {north: 15, east: 0, alt: -5}
      - waypoint: {east: 15, alt: -10}
      - waypoint: {north: 0}
      - waypoint: {east: 0, alt: -5}
    expect:
      - {id: every-waypoint, metric: waypoints >= 4}
      - {id: on-the-line, metric: cross_track < 2}
  - return
expect:
  - {id: as-deep-as-planned, metric: abs(max_depth - 10) < 1}
  - {id: ends-at-home, metric: final_offset < 2}
