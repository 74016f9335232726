schema: 1
role: takeoff
intent: Arm in TAKEOFF mode, throw the plane, then circle at the height.
requires: {autopilot: ardupilot, vehicle: plane, capabilities: [takeoff_mode, hand_launch]}
inputs: {height: 50}
params:
  TKOFF_ALT: {value: height, why: the takeoff mode climbs to it}
steps:
  - mode: TAKEOFF
  - arm
  - hold: 2s
    expect:
      - {id: waits-for-the-throw, always: throttle < 1 and true.groundspeed < 0.5}
  # SITL's -throw, -bungee and -catapult frames launch when servo 7 goes high.
  - {id: throw, command: DO_SET_SERVO, params: [7, 2000]}
  - wait: abs(alt - height) < 2 and abs(climb) < 1
    timeout: 60 + height
  - {command: DO_SET_SERVO, params: [7, 1000]}
  - mode: LOITER
