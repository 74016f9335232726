# Frames for a binary that comes without its checkout. A checkout's own frames outrank these.
schema: 1
models:
  quad:
    doc: A 3 kg quadcopter in plus layout.
    firmware: copter
    vehicle: copter
    physics: "+"
    params: &copter
      <<: &bench
        # Offsets and scales other than 0 and 1 are how ArduPilot knows a calibrated sensor.
        {INS_ACCOFFS_X: 0.001, INS_ACCOFFS_Y: 0.001, INS_ACCOFFS_Z: 0.001,
         INS_ACCSCAL_X: 1.001, INS_ACCSCAL_Y: 1.001, INS_ACCSCAL_Z: 1.001,
         INS_ACC2OFFS_X: 0.001, INS_ACC2OFFS_Y: 0.001, INS_ACC2OFFS_Z: 0.001,
         INS_ACC2SCAL_X: 1.001, INS_ACC2SCAL_Y: 1.001, INS_ACC2SCAL_Z: 1.001,
         COMPASS_OFS_X: 5, COMPASS_OFS_Y: 13, COMPASS_OFS_Z: -18,
         COMPASS_OFS2_X: 5, COMPASS_OFS2_Y: 13, COMPASS_OFS2_Z: -18,
         COMPASS_OFS3_X: 5, COMPASS_OFS3_Y: 13, COMPASS_OFS3_Z: -18,
         RC1_MIN: 1000, RC1_MAX: 2000, RC2_MIN: 1000, RC2_MAX: 2000,
         RC3_MIN: 1000, RC3_MAX: 2000, RC4_MIN: 1000, RC4_MAX: 2000,
         BATT_MONITOR: 4}
      FRAME_CLASS: 1
      FRAME_TYPE: 0
      MOT_THST_HOVER: 0.39
      MOT_BAT_VOLT_MIN: 9.6
      MOT_BAT_VOLT_MAX: 12.8
      ATC_RAT_YAW_P: 0.3
  X:
    doc: The same in X layout.
    firmware: copter
    vehicle: copter
    physics: X
    params: {<<: *copter, FRAME_TYPE: 1}
  hexa:
    doc: A hexacopter, which can lose a motor.
    firmware: copter
    vehicle: copter
    physics: hexa
    params: {<<: *copter, FRAME_CLASS: 2}
  octa:
    doc: An octocopter.
    firmware: copter
    vehicle: copter
    physics: octa
    params: {<<: *copter, FRAME_CLASS: 3}
  heli:
    doc: A single-rotor helicopter.
    firmware: heli
    vehicle: copter
    physics: heli
    params:
      {<<: *bench, FRAME_CLASS: 6, RC8_MIN: 1000, RC8_MAX: 2000, SERVO8_MIN: 1000, SERVO8_MAX: 2000,
       H_RSC_MODE: 2, H_RSC_SETPOINT: 66, H_COL_MIN: 1460, H_COL_MAX: 1740, H_COL_ANG_MIN: -2,
       H_COL_ANG_MAX: 12, ATC_HOVR_ROL_TRM: 320, ATC_INPUT_TC: 0.2, PSC_NE_VEL_D: 0.5,
       ATC_RAT_RLL_P: 0.06, ATC_RAT_RLL_I: 0.1, ATC_RAT_RLL_FF: 0.2,
       ATC_RAT_PIT_P: 0.025, ATC_RAT_PIT_I: 0.1, ATC_RAT_PIT_FF: 0.2, ATC_RAT_PIT_D: 0.002,
       ATC_RAT_YAW_P: 0.25, ATC_RAT_YAW_I: 0.025, ATC_RAT_YAW_D: 0.004, ATC_RAT_YAW_FF: 0}
  plane:
    doc: A 2 kg aeroplane that takes off from a runway.
    firmware: plane
    vehicle: plane
    physics: plane
    params: &plane
      {<<: *bench, SERVO3_MIN: 1000, SERVO3_MAX: 2000,
       ARSPD_TYPE: 2, ARSPD_USE: 1, AIRSPEED_CRUISE: 22, AIRSPEED_MIN: 10,
       AIRSPEED_MAX: 30, WP_LOITER_RAD: 80, WP_RADIUS: 50, NAVL1_PERIOD: 15,
       # It has much drag, and drops its nose if the flare cuts the throttle metres above the ground.
       LAND_FLARE_SEC: 0.5, LAND_FLARE_ALT: 0.6, LAND_PITCH_DEG: 1,
       RLL_RATE_P: 0.3, RLL_RATE_I: 0.25, RLL_RATE_FF: 0.24,
       PTCH_RATE_P: 0.15, PTCH_RATE_I: 0.11, PTCH_RATE_FF: 0.6, PTCH2SRV_TCONST: 0.25}
  plane-throw:
    doc: The same aeroplane, thrown by hand when servo 7 goes high.
    firmware: plane
    vehicle: plane
    physics: plane-throw
    params: {<<: *plane, TKOFF_THR_MINACC: 10, TKOFF_THR_DELAY: 1}
  quadplane:
    doc: An aeroplane with four lifting motors.
    firmware: plane
    vehicle: quadplane
    physics: quadplane
    params: &quadplane
      {<<: *bench, SERVO3_MIN: 1000, SERVO3_MAX: 2000,
       Q_ENABLE: 1, ARSPD_TYPE: 2, ARSPD_USE: 1, AIRSPEED_CRUISE: 25, AIRSPEED_MIN: 13,
       AIRSPEED_MAX: 35, Q_ASSIST_SPEED: 18, RLL_RATE_FF: 0.55, PTCH_RATE_FF: 1.4,
       Q_A_RAT_RLL_P: 0.11, Q_A_RAT_RLL_I: 0.11, Q_A_RAT_RLL_D: 0.001,
       Q_A_RAT_PIT_P: 0.1, Q_A_RAT_PIT_I: 0.1, Q_A_RAT_PIT_D: 0.001}
  tailsitter:
    doc: An aeroplane that stands on its tail, with four motors in its nose.
    firmware: plane
    vehicle: tailsitter
    physics: quadplane-copter_tailsitter
    params:
      {<<: *quadplane, Q_TAILSIT_ENABLE: 1, Q_FRAME_CLASS: 1, Q_FRAME_TYPE: 0, Q_TAILSIT_MOTMX: 3,
       Q_ASSIST_SPEED: -1, Q_TRANS_DECEL: 8, Q_M_THST_HOVER: 0.5,
       Q_A_RAT_RLL_P: 0.25, Q_A_RAT_RLL_I: 0.25, Q_A_RAT_PIT_P: 0.25, Q_A_RAT_PIT_I: 0.25}
  rover:
    doc: A car with steered wheels.
    firmware: rover
    vehicle: rover
    physics: rover
    params: &rover
      {<<: *bench, SERVO1_MIN: 1000, SERVO1_MAX: 2000, SERVO3_MIN: 1000, SERVO3_MAX: 2000,
       CRUISE_SPEED: 5, CRUISE_THROTTLE: 30, WP_SPEED: 5, WP_RADIUS: 3,
       ATC_SPEED_P: 0.1, ATC_STR_RAT_FF: 0.75}
  rover-skid:
    doc: A rover that steers by the speeds of its left and right wheels.
    firmware: rover
    vehicle: rover
    physics: rover-skid
    params:
      {<<: *rover, SERVO1_FUNCTION: 73, SERVO3_FUNCTION: 74,
       CRUISE_SPEED: 3, CRUISE_THROTTLE: 75, WP_SPEED: 3, ATC_STR_RAT_FF: 0.2}
  motorboat:
    doc: A boat with a rudder, in waves and a light wind.
    firmware: rover
    vehicle: rover
    physics: motorboat
    params: {<<: *rover, FRAME_CLASS: 2, SIM_WAVE_ENABLE: 1, SIM_WIND_SPD: 3, SIM_WIND_T: 1}
  vectored:
    doc: A submarine with four vectored thrusters and two vertical ones.
    firmware: sub
    vehicle: sub
    physics: vectored
    params:
      {<<: *bench, RC_OPTIONS: 0, BARO_EXT_BUS: 1, SIM_BARO_RND: 0.02,
       PSC_D_POS_P: 3, PSC_D_VEL_P: 8, PSC_D_ACC_P: 0.2, PSC_D_ACC_I: 0.4, PSC_D_ACC_FF: 0.075,
       PSC_NE_POS_P: 2.5, PSC_NE_VEL_P: 5, PSC_NE_VEL_I: 0.5, PSC_NE_VEL_D: 0.8}
  quadx:
    doc: PX4's simulated quadcopter (SIH).
    firmware: px4
    vehicle: copter
    physics: "10040:sihsim_quadx"
    # SIH's sensors are this noisy. Expecting less, the estimator learns biases that are not there.
    params: &noisy {EKF2_ACC_NOISE: 1, EKF2_GYR_NOISE: 0.1}
  hex:
    doc: PX4's simulated hexacopter, which older versions lack.
    firmware: px4
    vehicle: copter
    physics: "10044:sihsim_hex"
    params: *noisy
  airplane:
    doc: PX4's simulated aeroplane of 300 g, which takes off from a runway.
    firmware: px4
    vehicle: plane
    physics: "10041:sihsim_airplane"
    # It has much drag: it reaches 13 m/s where PX4 expects 15, and sinks fast without power.
    params:
      <<: {FW_AIRSPD_MIN: 7, FW_AIRSPD_TRIM: 10, FW_AIRSPD_MAX: 12, FW_THR_TRIM: 0.7, FW_T_SINK_MIN: 5}
      # Since April 2026 its propeller has parameters of its own, which its airframe leaves at a third of the thrust.
      SIH_F_T_MAX: 6
      SIH_F_Q_MAX: 0
  standard_vtol:
    doc: PX4's simulated VTOL, with four lifting motors and a pusher.
    firmware: px4
    vehicle: quadplane
    physics: "10043:sihsim_standard_vtol"
    params: {}
  trainer:
    doc: The built-in practice copter. It proves nothing about firmware.
    firmware: trainer
    vehicle: copter
    physics: trainer
    params: {}
