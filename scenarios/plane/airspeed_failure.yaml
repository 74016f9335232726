schema: 1
intent: A plane whose pitot tube sticks low does not dive into the ground.
requires: {vehicle: plane, capabilities: airspeed}
params:
  ARSPD_OPTIONS: {value: 11, why: drop a sensor that disagrees with the estimator}
steps:
  - takeoff: 100
  - hold: 30s
  - fault: airspeed_failure
    reads: 5
    for: 40s
    expect:
      - {id: stays-up, always: true.alt > 50}
      - {id: distrusts-the-sensor, eventually: airspeed > 15, within: 20s}
    recovery:
      - {id: back-at-height, eventually: abs(true.alt - 100) < 5, within: 40s}
