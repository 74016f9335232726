schema: 1
intent: With a notch filter that the gyro FFT steers, a copter with noisy motors hovers and lands steadily.
requires: {autopilot: ardupilot, vehicle: copter}
params:
  FFT_ENABLE: 1
  FFT_MINHZ: 50
  FFT_MAXHZ: 450
  INS_HNTCH_ENABLE: 1
  INS_HNTCH_MODE: {value: 4, why: follow the FFT's peak}
  INS_HNTCH_REF: 1
  INS_HNTCH_FREQ: 80
  INS_GYRO_FILTER: {value: 100, why: "high, so that the notch has work to do"}
  SIM_VIB_MOT_MAX: {value: 250, why: the motors shake the gyros at up to this many Hz}
  SIM_GYR1_RND: 20
steps:
  - takeoff: 10
  - hold: 20s
    expect:
      - {id: steady, metric: hold_drift < 1}
  - land
expect:
  - {id: upright, never: true.tilt > 10}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
