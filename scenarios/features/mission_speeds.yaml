# The same behaviour as autotest's Copter.DO_CHANGE_SPEED.
schema: 1
intent: Each speed that a mission sets is flown on the next leg.
requires: {autopilot: ardupilot, vehicle: copter}
params: {ATC_ANGLE_MAX: 45}
steps:
  - mission:
      - takeoff: 20
      - speed: 4
      - waypoint: {north: 70}
      - speed: 15
      - waypoint: {north: 340, east: 240, alt: 14}
      - speed: 10
      - waypoint: {north: 0, east: 360, alt: 18}
      - speed: 16
      - waypoint: {north: -95, east: 45, alt: 20}
      - return
    wait: false
  - {wait: waypoint == 3 and 3.5 < groundspeed < 4.5, steady: 5s}
  - {wait: waypoint == 5 and 14.5 < groundspeed < 15.5, steady: 10s}
  - {wait: waypoint == 7 and 9.5 < groundspeed < 11.5, steady: 10s}
  - set_param: {ATC_ANGLE_MAX: 60}
  - {wait: waypoint == 9 and 15.5 < groundspeed < 16.5, steady: 10s}
  - wait: not armed
