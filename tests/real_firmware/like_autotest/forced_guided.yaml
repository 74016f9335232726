# The same behaviour as autotest's Copter.GuidedForceArm.
schema: 1
intent: A copter that was armed by force without an origin does not fly off to a place on the map.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  {SIM_GPS1_ENABLE: 0, SIM_FLOW_ENABLE: 1, FLOW_TYPE: 10, EK3_SRC2_VELXY: 5,
   EK3_SRC1_POSXY: 0, EK3_SRC1_VELXY: 5, EK3_SRC1_VELZ: 0,
   RNGFND1_TYPE: 1, RNGFND1_MIN: 0, RNGFND1_MAX: 40, RNGFND1_SCALING: 12.12, RNGFND1_PIN: 0}
preconditions: {position: false}
steps:
  - hold: 30s
  - mode: GUIDED
  - arm: {force: true}
  - {command: NAV_TAKEOFF, params: [0, 0, 0, 0, 0, 0, 20]}
  - wait: true.alt > 19
  - send:
      message: SET_POSITION_TARGET_GLOBAL_INT
      fields: {coordinate_frame: MAV_FRAME_GLOBAL_RELATIVE_ALT_INT, type_mask: 0xFF8, lat_int: true.lat * 1e7, lon_int: true.lon * 1e7 - 33000, alt: 10}
      rate: 1
      for: 10s
    expect: [{id: stays, always: true.home_distance < 10}]
