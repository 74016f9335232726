schema: 1
intent: A copter in FOLLOW keeps its place behind another, along two legs.
requires: {autopilot: ardupilot, vehicle: copter}
vehicles:
  leader:
    steps:
      - takeoff: 10
      - wait: follower.mode == "FOLLOW"
      - goto: {north: 80, speed: 5}
      - goto: {north: 80, east: 60, speed: 5}
      - hold: 8s
  follower:
    north: -12
    params: {FOLL_ENABLE: 1, FOLL_SYSID: 1, FOLL_OFS_X: -10, FOLL_OFS_TYPE: 0}
    steps:
      - takeoff: 10
      - wait: leader.alt > 9
      - mode: FOLLOW
      - wait: leader.east > 59 and leader.groundspeed < 0.3
      - hold: 5s
        expect:
          - {id: ends-behind, always: "abs(distance(leader, follower) - 10) < 1.5 and east > 58"}
expect:
  - {id: keeps-clear, always: "distance(leader, follower) > 5"}
  - {id: keeps-up, always: "distance(leader, follower) < 20"}
