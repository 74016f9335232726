# An ordinary day. In calm air with quiet sensors, seeds move a flight by millimetres.
schema: 1
ardupilot:
  heading: 0..360
  SIM_WIND_SPD: 1..4
  SIM_WIND_DIR: 0..360
  SIM_WIND_TURB: 0.2..1
  SIM_GYR1_RND: 2..6       # deg/s
  SIM_ACC1_RND: 0.5..1.5   # m/s/s
  SIM_BARO_RND: 0.2..0.5   # m
  SIM_MAG_RND: 2..6        # milligauss
trainer:
  heading: 0..360
  SIM_WIND_SPD: 1..4
  SIM_WIND_DIR: 0..360
  SIM_WIND_TURB: 0.2..1
px4: {}                    # SIH has no wind, and its sensors are noisy already
