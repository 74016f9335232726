schema: 1
intent: A plane takes off by a mission item, straight down the runway and with level wings.
requires: {vehicle: plane}
steps:
  - do: plane_takeoff_auto
    with: {height: 40}
    expect:
      - {id: wings-level, never: alt < 5 and abs(true.roll) > 15}
      - {id: straight, never: alt < 15 and true.groundspeed > 5 and abs(true.east) > 25}
      - {id: climbs, eventually: true.alt > 38, within: 30s}
