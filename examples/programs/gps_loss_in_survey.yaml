schema: 1
intent: When the GPS is lost in mid-survey, the program gives up, and the autopilot lands.
requires: {vehicle: copter}
steps:
  - {id: survey, program: ["{python}", survey_pymavlink.py, 20], ready: airborne, exit: 1}
  - wait: printed("reached")
  - fault: gps_loss
    expect:
      - {id: notices, eventually: printed("lost the GPS"), within: 5s}
  - wait: not armed
expect:
  - {id: unfinished, never: printed("landed")}
