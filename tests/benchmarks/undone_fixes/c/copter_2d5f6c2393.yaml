# Precision landing gets its changes of velocity in the earth's frame, with any estimator.
requires: {autopilot: ardupilot, vehicle: copter}
params: {AHRS_EKF_TYPE: 10, PLND_ENABLED: 1, PLND_TYPE: 4, SIM_PLD_ENABLE: 1, SIM_PLD_LAT: -35.36325, SIM_PLD_LON: 149.16524,
         SIM_PLD_HEIGHT: 0, RNGFND1_TYPE: 100, RNGFND1_MAX: 40}
steps: [{takeoff: 8}, {mode: LAND}, {hold: 12s}]
