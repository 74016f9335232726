schema: 1
intent: A pymavlink program flies its corners, and lands where it began.
requires: {vehicle: copter}
inputs: {side: 10}
steps:
  - program: ["{python}", survey_pymavlink.py, "{side}"]
expect:
  - {id: corner, eventually: "hypot(true.north - side, true.east - side) < 2.5"}
  - {id: in-the-field, always: true.home_distance < 25}
  - {id: tells, eventually: printed("landed")}
  - {id: home, metric: last(true.home_distance) < 2.5}
