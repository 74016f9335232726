# EKF3 clears its buffered heights when the height datum is reset, as a disarmed plane does every 5 s.
requires: {autopilot: ardupilot, vehicle: plane}
steps: [{set_param: {SIM_BARO_DRIFT: 0.3}}, {hold: 20s}]
