# The same behaviour as autotest's Copter.CameraLogMessages.
schema: 1
intent: Each picture is logged with the height and the attitude that the aircraft had.
requires: {autopilot: ardupilot, vehicle: copter}
params: {RC12_OPTION: 9, CAM1_TYPE: 1}
steps:
  - switch: {channel: 12, pwm: 1000}
  - takeoff: 10
  - &picture
    repeat: 1
    steps: [{switch: {channel: 12, pwm: 2000}}, {hold: 1s}, {switch: {channel: 12, pwm: 1000}}]
  - goto: {alt: 20}
  - *picture
  - mode: LOITER
  - sticks: {roll: -1, pitch: -1}
  - hold: 5s
  - *picture
  - release
  - return
expect:
  - {id: three, metric: count(log.CAM.Alt) == 3}
  - id: heights
    always: max(abs(log.CAM.Alt - amsl), abs(log.CAM.RelAlt - alt), abs(log.CAM.GPSAlt - GPS_RAW_INT.alt / 1000)) < 1
  - id: attitude
    always: max(abs(log.CAM.R - roll), abs(log.CAM.P - pitch), angle_diff(log.CAM.Y, yaw)) < 1
