# The same behaviour as autotest's Copter.GPSViconSwitching.
schema: 1
intent: LOITER survives the loss of motion capture on GPS, and the loss of GPS on motion capture.
requires: {autopilot: ardupilot, vehicle: copter}
simulator: {devices: {serial5: vicon}}
params:
  {VISO_TYPE: 2, SERIAL5_PROTOCOL: 2, RC7_OPTION: 80, RC8_OPTION: 90,
   EK3_SRC2_POSXY: 6, EK3_SRC2_POSZ: 6, EK3_SRC2_VELXY: 6, EK3_SRC2_VELZ: 6, EK3_SRC2_YAW: 6}
steps:
  - switch: {channel: 8, pwm: 1000}
  - switch: {channel: 7, pwm: 2000}
  - takeoff: 10
  - mode: LOITER
  - sticks: {pitch: -0.4}
  - set_param: {SIM_VICON_FAIL: 1}
  - {hold: 15s, expect: [{id: on-gps, always: mode == "LOITER"}]}
  - set_param: {SIM_VICON_FAIL: 0}
  - switch: {channel: 8, pwm: 1500}
  - set_param: {GPS1_TYPE: 0}
  - {hold: 15s, expect: [{id: on-motion-capture, always: mode == "LOITER"}]}
  - release
  - return
