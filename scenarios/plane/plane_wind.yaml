schema: 1
intent: A plane holds its track and airspeed in a crosswind.
requires: {vehicle: plane, capabilities: airspeed}
inputs: {wind: 8}
steps:
  - {fault: wind, speed: wind, from: 270, start: alt > 30, background: true}
  - mission:
      - takeoff: 40
      - waypoint: {north: 400, east: 0, alt: 60}
      - waypoint: {north: 1800}
    wait: false
  - wait: true.north > 900
  - hold: 30s
    expect:
      - {id: on-track, always: abs(true.east) < 10}
      - {id: crabs, always: "angle_diff(true.yaw, 0) > wind"}
      - {id: cruise-speed, metric: abs(mean_airspeed - param("AIRSPEED_CRUISE")) < 2}
