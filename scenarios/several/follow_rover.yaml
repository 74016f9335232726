schema: 1
intent: A copter in FOLLOW stays above a rover that drives two legs.
requires: {autopilot: ardupilot, vehicle: copter}
vehicles:
  truck:
    requires: {autopilot: ardupilot, vehicle: rover}
    steps:
      - wait: drone.mode == "FOLLOW"
      - mode: GUIDED
      - arm
      - goto: {north: 60}
      - goto: {north: 60, east: 40}
      - hold: 8s
  drone:
    east: -5
    params: {FOLL_ENABLE: 1, FOLL_SYSID: 1, FOLL_OFS_Z: -12, FOLL_OFS_TYPE: 0, FOLL_ALT_TYPE: 0}
    steps:
      - takeoff: 12
      - mode: FOLLOW
      - wait: truck.east > 36 and truck.groundspeed < 0.3
      - hold: 6s
        expect:
          - {id: ends-overhead, eventually: "abs(distance(truck, drone) - 12) < 1 and east > 40"}
expect:
  - {id: keeps-up, always: "distance(truck, drone) < 18"}
