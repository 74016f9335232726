# The same behaviour as autotest's Copter.FenceUpload_MissionItem.
schema: 1
intent: A fence that is uploaded with the older MISSION_ITEM reads back the same.
requires: {autopilot: ardupilot, vehicle: copter}
params: {FENCE_ENABLE: 1, FENCE_TYPE: 6}
steps:
  - send: {message: MISSION_COUNT, fields: {count: 4, mission_type: MAV_MISSION_TYPE_FENCE}}
  - repeat: [0, 1, 2, 3]
    as: n
    steps:
      - wait: MISSION_REQUEST.seq == n
      - send:
          message: MISSION_ITEM
          fields:
            {seq: n, command: MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION, param1: 4, mission_type: MAV_MISSION_TYPE_FENCE,
             x: lat + 0.0014 * cos(90 * n), y: lon + 0.0017 * sin(90 * n)}
  - wait: MISSION_ACK.type == MAV_MISSION_ACCEPTED
  - send: {message: MISSION_REQUEST_LIST, fields: {mission_type: MAV_MISSION_TYPE_FENCE}}
  - wait: MISSION_COUNT.count == 4
  - repeat: [0, 1, 2, 3]
    as: n
    steps:
      - send: {message: MISSION_REQUEST_INT, fields: {seq: n, mission_type: MAV_MISSION_TYPE_FENCE}}
      - wait: >
          MISSION_ITEM_INT.seq == n and MISSION_ITEM_INT.param1 == 4
          and MISSION_ITEM_INT.command == MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION
          and abs(MISSION_ITEM_INT.x / 1e7 - lat - 0.0014 * cos(90 * n)) < 0.0001
          and abs(MISSION_ITEM_INT.y / 1e7 - lon - 0.0017 * sin(90 * n)) < 0.0001
        timeout: 2s
