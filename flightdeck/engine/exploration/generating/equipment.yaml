# What takes more than one parameter to switch on in SITL. The first parameter is the switch, and a
# firmware that lacks it lacks the equipment. `cues` are words that its code uses, and `modes` are
# those that need it.
schema: 1
equipment:
  rangefinder:
    cues: [rangefinder, rngfnd, surface tracking, terrain]
    params: {RNGFND1_TYPE: 100, RNGFND1_MIN: 0, RNGFND1_MAX: 40}
  optical_flow:
    cues: [optflow, optical flow, flowhold]
    modes: [FLOWHOLD]
    params: {FLOW_TYPE: 10, SIM_FLOW_ENABLE: 1, RNGFND1_TYPE: 100, RNGFND1_MIN: 0, RNGFND1_MAX: 40}
  flow_navigation:
    cues: [optflow, optical flow]
    params:
      {FLOW_TYPE: 10, SIM_FLOW_ENABLE: 1, RNGFND1_TYPE: 100, RNGFND1_MIN: 0, RNGFND1_MAX: 40,
       EK3_SRC2_VELXY: 5, EK3_SRC2_POSZ: 1, EK3_SRC2_YAW: 1}
    steps: [{command: SET_EKF_SOURCE_SET, params: [2]}]
  no_gps:
    cues: [aiding none, aid none]
    params: {GPS1_TYPE: 0}
    start: [{mode: altitude}, {arm: {}}, {sticks: {throttle: 0.6}, for: 6}]
  second_gps:
    cues: [gps blend, gps instance]
    params: {GPS2_TYPE: 1, SIM_GPS2_ENABLE: 1}
  second_airspeed:
    cues: [airspeed primary, airspeed instance]
    params: {ARSPD2_TYPE: 100, ARSPD2_USE: 1}
  second_battery:
    cues: [battery instance]
    params: {BATT2_MONITOR: 4}
  proximity:
    cues: [proximity, prx, obstacle, oadatabase, bendy]
    params: {PRX1_TYPE: 2}
    feed:
      - send: DISTANCE_SENSOR
        fields: {min_distance: 20, max_distance: 4000, current_distance: "max(50, (25 - home_distance) * 100)"}
        background: true
  precision_landing:
    cues: [precland, plnd, dock]
    params:
      {PLND_ENABLED: 1, PLND_TYPE: 4, SIM_PLD_ENABLE: 1, SIM_PLD_LAT: -35.36324, SIM_PLD_LON: 149.16524,
       SIM_PLD_HEIGHT: 0, SIM_PLD_ALT_LMT: 30, SIM_PLD_DIST_LMT: 30,
       RNGFND1_TYPE: 100, RNGFND1_MIN: 0, RNGFND1_MAX: 40}
  landing_target:
    cues: [precland, landing target]
    params: {PLND_ENABLED: 1, PLND_TYPE: 1, PLND_EST_TYPE: 0}
    feed:
      - send: LANDING_TARGET
        fields: {frame: 12, angle_x: 0.05, angle_y: -0.05, distance: "max(0.2, alt)"}
        background: true
    steps: [{command: NAV_LAND}, {hold: 12}]
  system_identification:
    cues: [systemid]
    modes: [SYSTEMID]
    params: {SID_AXIS: 14, SID_MAGNITUDE: 0.5, SID_T_FADE_IN: 1, SID_T_REC: 5, SID_F_START_HZ: 1}
  tuning_knob:
    cues: [transmitter tuning, tuning]
    params: {TUNE: 4, TUNE_MIN: 0.08, TUNE_MAX: 0.2, RC6_OPTION: 219}
    steps: [{switch: {channel: 6, pwm: 1700}}, {hold: 3}]
  traffic:
    cues: [adsb, avoidance, threat]
    params: {AVD_ENABLE: 1, ADSB_TYPE: 1, AVD_F_ACTION: 4}
    steps:
      - send: ADSB_VEHICLE
        fields:
          {ICAO_address: 7, lat: (lat + 0.0002) * 1e7, lon: (lon + 0.0001) * 1e7, altitude: (amsl + 8) * 1000,
           heading: 18000, hor_velocity: 50, ver_velocity: -50, flags: 447, altitude_type: 1}
        rate: 2
        background: true
  leader:
    cues: [follow]
    modes: [FOLLOW]
    params: {FOLL_ENABLE: 1, FOLL_SYSID: 255}
    feed:
      - send: GLOBAL_POSITION_INT
        fields:
          {lat: -353630000 + clock * 20, lon: 1491652300, alt: 599000, relative_alt: 15000, vx: 22, hdg: 0}
        background: true
  gimbal:
    cues: [mount, gimbal, roi]
    params: {MNT1_TYPE: 1, SERVO10_FUNCTION: 6, SERVO11_FUNCTION: 7, SERVO12_FUNCTION: 8}
  px4_gimbal:
    cues: [mount, gimbal, roi]
    params: {MNT_MODE_IN: 4, MNT_MODE_OUT: 0, PWM_MAIN_FUNC13: 420, PWM_MAIN_FUNC14: 421, PWM_MAIN_FUNC15: 422}
  camera:
    cues: [camera, digicam, trigg, picture]
    params: {CAM1_TYPE: 1, SERVO13_FUNCTION: 10}
  gripper:
    cues: [gripper, payload]
    params: {GRIP_ENABLE: 1, GRIP_TYPE: 1, SERVO14_FUNCTION: 28}
  winch:
    cues: [winch]
    params: {WINCH_TYPE: 1, SERVO15_FUNCTION: 88}
  parachute:
    cues: [parachute, chute]
    params: {CHUTE_ENABLED: 1, CHUTE_TYPE: 10, CHUTE_ALT_MIN: 3, SERVO9_FUNCTION: 27, SIM_PARA_ENABLE: 1, SIM_PARA_PIN: 9}
  landing_gear:
    cues: [landinggear, landing gear]
    params: {LGR_ENABLE: 1, SERVO16_FUNCTION: 29}
  sprayer:
    cues: [sprayer]
    params: {SPRAY_ENABLE: 1, SERVO15_FUNCTION: 22, SERVO16_FUNCTION: 23}
  relay:
    cues: [relay]
    params: {RELAY1_FUNCTION: 1, RELAY1_PIN: 13}
  battery_limits:
    cues: [battery]
    params: {BATT_MONITOR: 4, BATT_LOW_VOLT: 10.5, BATT_CRT_VOLT: 9.5, BATT_FS_LOW_ACT: 2, BATT_LOW_TIMER: 2}
    steps: [{fault: battery_drain, background: true}]
  link_failsafe:
    cues: [gcs failsafe]
    params: {FS_GCS_ENABLE: 1, FS_GCS_TIMEOUT: 2}
    steps: [{fault: link_loss, for: 8}]
  plane_link_failsafe:
    cues: [gcs failsafe]
    params: {FS_GCS_ENABL: 1, FS_LONG_TIMEOUT: 2, FS_LONG_ACTN: 1}
    steps: [{fault: link_loss, for: 8}]
  wind:
    cues: [wind, weathervane]
    params: {SIM_WIND_SPD: 7, SIM_WIND_DIR: 100}
  wheel_encoders:
    cues: [wheel encoder]
    params: {WENC_TYPE: 10, WENC2_TYPE: 10}
  px4_battery_limits:
    cues: [battery]
    params: {COM_LOW_BAT_ACT: 3}
    steps: [{fault: battery_drain, background: true}, {hold: 10}]
  px4_link_failsafe:
    cues: [gcs connection, data link]
    params: {NAV_DLL_ACT: 2, COM_DL_LOSS_T: 5}
    steps: [{fault: link_loss, for: 12}]
  rpm:
    cues: [rpm]
    params: {RPM1_TYPE: 10}
  notch:
    cues: [notch]
    params: {INS_HNTCH_ENABLE: 1, INS_HNTCH_REF: 0.35, INS_HNTCH_FREQ: 80, INS_HNTCH_BW: 40}
  beacons:
    cues: [beacon]
    params: {BCN_TYPE: 10, BCN_LATITUDE: -35.36326, BCN_LONGITUDE: 149.16523, BCN_ALT: 584}
  wind_vane:
    cues: [windvane, sailboat]
    params: {WNDVN_TYPE: 11, WNDVN_SPEED_TYPE: 11}
  throw:
    cues: [throw]
    params: {THROW_NEXTMODE: 5, SIM_SHOVE_Z: -30}
    start: [{mode: THROW}, {arm: {}}, {set_param: {SIM_SHOVE_TIME: 500}}, {hold: 10}]
