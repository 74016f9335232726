schema: 1
intent: A plane that loses its ground station during a mission flies home.
requires: {vehicle: plane}
params:
  FS_GCS_ENABL: {value: 1, why: watch the ground station's heartbeat}
  FS_LONG_ACTN: {value: 1, why: "return, also from a mission"}
  FS_LONG_TIMEOUT: 5
steps:
  - fault: link_loss
    start: waypoint >= 3
    for: 60s
    background: true
    expect:
      - {id: not-hasty, always: mode == "AUTO", for: 3s}
      - {id: returns, eventually: mode == "RTL", within: 8s}
      - {id: gets-home, eventually: true.home_distance < 150}
  - mission:
      - takeoff: 40
      - waypoint: {north: 700, east: 0, alt: 60}
      - waypoint: {east: 3000}
    wait: false
  - wait: waypoint >= 3
  - hold: 10s
