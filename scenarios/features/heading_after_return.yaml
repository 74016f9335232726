# The same behaviour as autotest's Copter.MissionRTLYawBehaviour.
schema: 1
intent: After a mission's RTL the nose stays on the last leg, unless WP_YAW_BEHAVIOR turns it back.
requires: {autopilot: ardupilot, vehicle: copter}
home: {lat: -35.3632, lon: 149.1652, alt: 584, heading: 270}
steps:
  - mission: [{takeoff: 10}, {waypoint: {north: 20}}, return]
    expect: [{id: stays, metric: "angle_diff(last(yaw), 0) < 5"}]
  - mode: LOITER
  - set_param: {WP_YAW_BEHAVIOR: 1}
  - mission: [{takeoff: 10}, {waypoint: {east: 20, alt: 20}}, return]
    expect: [{id: turns-back, metric: "angle_diff(last(yaw), first(yaw)) < 5"}]
