# Ready views. Each plot lists sets of curves, newest firmware first, and the first set of which a
# log holds anything is drawn. `limits` are lines across the plot. A view is opened for a failure
# whose signals, faults or words match its `explains`, and the first that matches wins.
schema: 1
views:
  landing:
    about: Height, lean and throttle, which decide whether it notices the ground
    explains: not armed|airborne|touchdown|land
    notes:
      ardupilot copter: It counts as landed only at low throttle, with tilt_demand under 15°.
    plots:
      - curves: [[tilt_demand, tilt]]
        limits: {ardupilot copter: 15}
      - curves: [[alt, armed]]
      - curves: [[throttle], [CTUN.ThO], [CTUN.ThrOut], ["-vehicle_thrust_setpoint.xyz[2]"]]
  motors:
    about: What each motor or servo is told, and the attitude that comes of it
    explains: motor|servo|thrust|imbalance
    notes:
      "": One far above the others has lost thrust. All low at once were cut.
    plots:
      - curves:
          - [RCOU.C1, RCOU.C2, RCOU.C3, RCOU.C4, RCOU.C5, RCOU.C6, RCOU.C7, RCOU.C8]
          - [RCOU.Ch1, RCOU.Ch2, RCOU.Ch3, RCOU.Ch4, RCOU.Ch5, RCOU.Ch6, RCOU.Ch7, RCOU.Ch8]
          - [RCOU.Chan1, RCOU.Chan2, RCOU.Chan3, RCOU.Chan4]
          - ["actuator_motors.control[0]", "actuator_motors.control[1]", "actuator_motors.control[2]",
             "actuator_motors.control[3]", "actuator_motors.control[4]", "actuator_motors.control[5]"]
          - ["actuator_outputs.output[0]", "actuator_outputs.output[1]", "actuator_outputs.output[2]",
             "actuator_outputs.output[3]", "actuator_outputs.output[4]", "actuator_outputs.output[5]"]
          - [SERVO_OUTPUT_RAW.servo1_raw, SERVO_OUTPUT_RAW.servo2_raw, SERVO_OUTPUT_RAW.servo3_raw,
             SERVO_OUTPUT_RAW.servo4_raw, SERVO_OUTPUT_RAW.servo5_raw, SERVO_OUTPUT_RAW.servo6_raw]
        skip_idle: true
      - curves: [[tilt, tilt_demand]]
  attitude:
    about: Roll, pitch and heading against their demands
    explains: roll|pitch|tilt|\byaw\b|\brate\b|crash|tipped|attitude|oscillation|stall|pilot|collision
    notes:
      "": Off its demand, control was lost. On it, the move was commanded.
    plots:
      - curves: [[roll, roll_demand]]
      - curves: [[pitch, pitch_demand]]
      - curves: [[alt]]
      - curves: [[yaw, ATT.DesYaw]]
  battery:
    about: Voltage, current and throttle
    explains: batt|brownout
    notes:
      "": Voltage that sinks as the current rises shows a weak or empty battery.
    plots:
      - curves: [[battery_voltage]]
      - curves: [[BAT.Curr], [CURR.Curr], [battery_status.current_a], [SYS_STATUS.current_battery]]
      - curves: [[throttle, battery_remaining], [CTUN.ThO, BAT.RemPct], [CTUN.ThrOut], [battery_status.remaining]]
  vibration:
    about: Vibration on each axis, and clipping of the accelerometer
    explains: vibr|clip|imu_noise
    notes:
      "": Any rise in clipping is a wrong sample. A sudden peak is often an impact.
    plots:
      - curves:
          - [VIBE.VibeX, VIBE.VibeY, VIBE.VibeZ]
          - [VIBRATION.vibration_x, VIBRATION.vibration_y, VIBRATION.vibration_z]
          - [vibration]
      - curves: [[clipping]]
      - curves:
          - [IMU.AccX, IMU.AccY, IMU.AccZ]
          - ["sensor_combined.accelerometer_m_s2[0]", "sensor_combined.accelerometer_m_s2[1]",
             "sensor_combined.accelerometer_m_s2[2]"]
  estimator:
    about: How far each sensor is from what the estimator expects, and the GPS
    explains: ekf|estimator|gps|compass|baro|imu|located|satellites|variance
    notes:
      "": "Velocity, position, height, compass: above 1 that sensor is rejected."
    plots:
      - curves:
          - [XKF4.SV, XKF4.SP, XKF4.SH, XKF4.SM]
          - [NKF4.SV, NKF4.SP, NKF4.SH, NKF4.SM]
          - [EKF4.SV, EKF4.SP, EKF4.SH, EKF4.SMX, EKF4.SMY, EKF4.SMZ]
          - [estimator_status.vel_test_ratio, estimator_status.pos_test_ratio, estimator_status.hgt_test_ratio,
             estimator_status.hdg_test_ratio, estimator_status.mag_test_ratio]
          - [EKF_STATUS_REPORT.velocity_variance, EKF_STATUS_REPORT.pos_horiz_variance,
             EKF_STATUS_REPORT.pos_vert_variance, EKF_STATUS_REPORT.compass_variance]
        limits: {"": 1}
      - curves: [[satellites, gps_fix]]
      - curves: [[alt, true.alt]]
  overview:
    about: Height, speed and lean
    plots:
      - curves: [[alt, true.ground]]
      - curves: [[groundspeed, airspeed, climb]]
      - curves: [[tilt, tilt_demand]]
  sticks:
    about: What the pilot did
    plots:
      - curves:
          - [RCIN.C1, RCIN.C2, RCIN.C3, RCIN.C4]
          - [manual_control_setpoint.roll, manual_control_setpoint.pitch, manual_control_setpoint.throttle,
             manual_control_setpoint.yaw]
          - [manual_control_setpoint.y, manual_control_setpoint.x, manual_control_setpoint.z,
             manual_control_setpoint.r]
          - [RC_CHANNELS.chan1_raw, RC_CHANNELS.chan2_raw, RC_CHANNELS.chan3_raw, RC_CHANNELS.chan4_raw]
      - curves: [[roll, pitch]]
      - curves: [[alt]]
