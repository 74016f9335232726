schema: 1
intent: A plane whose rudder sticks still finds its way home, at its height.
requires: {autopilot: ardupilot, vehicle: plane}
steps:
  - takeoff: 60
  - goto: {north: 500, east: 0, alt: 80}
  - fault: servo_stuck
    servo: 4
    pwm: 1600
  - return:
    expect:
      - {id: stays-up, always: alt > 50}
      - {id: rudder-still, metric: max(log.RCOU.C4) == min(log.RCOU.C4)}
