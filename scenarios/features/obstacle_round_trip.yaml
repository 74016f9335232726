# The same behaviour as autotest's Copter.OBSTACLE_DISTANCE_3D.
schema: 1
intent: An obstacle that a companion reports is reported back in its sector, from every direction.
requires: {autopilot: ardupilot, vehicle: copter}
params: {PRX1_TYPE: 2}
preconditions: {prearm: false}
record: [DISTANCE_SENSOR]
steps:
  - repeat: [10, 11, 12, 13, 14, 15, 16, 17]         # the sectors' sensor ids
    as: sector
    steps:
      - repeat: 45
        as: n
        steps:
          - send:
              message: OBSTACLE_DISTANCE_3D
              fields:
                {frame: MAV_FRAME_BODY_FRD, obstacle_id: 65535, max_distance: 20,
                 x: 15 * cos((sector - 10) * 45 + n - 23), y: 15 * sin((sector - 10) * 45 + n - 23)}
              for: 1s
          - wait: DISTANCE_SENSOR[sector].orientation == sector - 10 and abs(DISTANCE_SENSOR[sector].current_distance - 1500) <= 1
            timeout: 1s
