schema: 1
intent: A plane keeps its motor off until it is thrown, then climbs away.
requires: {vehicle: plane, capabilities: hand_launch}
model: plane-throw
steps:
  - takeoff: 40
  - hold: 10s
    expect:
      - {id: level, always: abs(alt - 40) < 5}
expect:
  - {id: no-stall, metric: stall_margin > 0}
