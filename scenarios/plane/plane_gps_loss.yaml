schema: 1
intent: Without GPS a plane flies home on dead reckoning.
requires: {vehicle: plane, capabilities: airspeed}
steps:
  - takeoff: 80
  - hold: 40s              # a circle, from which it learns the wind
  - goto: {north: 700, east: 0}
  - mode: RTL
  - fault: gps_loss
    for: 60s
    expect:
      - {id: gets-near-home, eventually: true.home_distance < 200}
      - {id: keeps-height, always: true.alt > 60}
    recovery:
      - {id: finds-itself, eventually: "hypot(north - true.north, east - true.east) < 5", within: 20s}
