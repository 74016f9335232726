# What ArduPilot's manual promises. docs/exploring.md has the format.
schema: 1
situations:
  copter guided:
    - takeoff: {between: [12, 30]}
    - goto: {north: {between: [40, 90]}, east: {between: [-60, 60]}}
  copter by hand:
    - takeoff: {between: [12, 30]}
    - goto: {north: {between: [-90, -40]}, east: {between: [-60, 60]}}
    - mode: {one_of: [LOITER, POSHOLD, ALT_HOLD]}
    - {sticks: {roll: {between: [-0.4, 0.4]}, yaw: {between: [-0.3, 0.3]}}, for: 3}
    - release: 3
  copter on a mission:
    - mission:
        - takeoff: {between: [15, 30]}
        - waypoint: {north: {between: [-400, 400]}, east: 600, alt: {between: [15, 40]}}
        - waypoint: {north: 0, east: 900}
      wait: false
    - wait: home_distance > 50
  plane by hand:
    - takeoff: {between: [60, 100]}
    - mode: CRUISE
    - {sticks: {throttle: 0.3}}
    - wait: home_distance > 500
  plane on a mission:
    - mission:
        - takeoff: 40
        - waypoint: {north: 700, east: {between: [-500, 500]}, alt: {between: [60, 110]}}
        - waypoint: {north: 4000, east: 0}
      wait: false
    - wait: home_distance > 600
  quadplane by hand:
    - takeoff: {between: [20, 40]}
    - mode: QLOITER
    - {sticks: {pitch: -0.7}, for: {between: [8, 14]}}
    - release: 4
rules:
  copter-radio-returns:
    promise: With FS_THR_ENABLE 1, a lost radio brings it home.
    from: [copter by hand, copter guided, copter on a mission]
    params: {FS_THR_ENABLE: 1, FS_OPTIONS: 0}
    steps:
      - {fault: rc_loss, background: true}
      - &returns {wait: mode == "RTL", timeout: 5}
      - &lands_at_home {wait: not armed, timeout: 240, expect: [{eventually: not armed and true.home_distance < 4}]}
  copter-radio-lands:
    promise: With FS_THR_ENABLE 3, a lost radio lands it.
    from: [copter by hand, copter guided, copter on a mission]
    params: {FS_THR_ENABLE: 3, FS_OPTIONS: 0}
    steps:
      - {fault: rc_loss, background: true}
      - &lands {wait: mode == "LAND", timeout: 5}
      - &lands_away {wait: not armed, timeout: 150, expect: [{always: true.home_distance > 15}]}
  copter-radio-retraces:
    promise: With FS_THR_ENABLE 4, a lost radio brings it home by SmartRTL.
    from: [copter by hand, copter guided]
    params: {FS_THR_ENABLE: 4, FS_OPTIONS: 0}
    steps: [{fault: rc_loss, background: true}, {wait: mode == "SMART_RTL", timeout: 5}, *lands_at_home]
  copter-radio-keeps-mission:
    promise: With bit 0 of FS_OPTIONS, a mission goes on without the radio.
    from: [copter on a mission]
    params: {FS_THR_ENABLE: {one_of: [1, 3, 4]}, FS_OPTIONS: 1}
    steps: [{fault: rc_loss, for: 15, expect: [{always: mode == "AUTO"}]}]
  copter-radio-keeps-guided:
    promise: With bit 2 of FS_OPTIONS, GUIDED goes on without the radio.
    from: [copter guided]
    params: {FS_THR_ENABLE: {one_of: [1, 3, 4]}, FS_OPTIONS: 4}
    steps: [{fault: rc_loss, for: 15, expect: [{always: mode == "GUIDED"}]}]
  copter-landing-goes-on:
    promise: With bit 3 of FS_OPTIONS, a failsafe does not break off a landing.
    from: [copter by hand, copter guided]
    params: {FS_THR_ENABLE: 1, FS_GCS_ENABLE: 1, FS_OPTIONS: 8}
    steps:
      - mode: LAND
      - {fault: {one_of: [rc_loss, link_loss]}, background: true}
      - {wait: not armed, timeout: 120, expect: [{always: mode == "LAND" or not armed}]}
  copter-link-returns:
    promise: With FS_GCS_ENABLE 1, it comes home once the ground station has been silent for FS_GCS_TIMEOUT.
    from: [copter guided, copter on a mission]
    params: {FS_GCS_ENABLE: 1, FS_GCS_TIMEOUT: {between: [4, 12]}, FS_OPTIONS: 0}
    steps:
      - {fault: link_loss, background: true}
      - {hold: param("FS_GCS_TIMEOUT") - 2.5, expect: [{never: mode == "RTL"}]}
      - *returns
      - *lands_at_home
  copter-link-lands:
    promise: With FS_GCS_ENABLE 5, a lost ground station lands it.
    from: [copter guided, copter on a mission]
    params: {FS_GCS_ENABLE: 5, FS_GCS_TIMEOUT: 3, FS_OPTIONS: 0}
    steps: [{fault: link_loss, background: true}, *lands, *lands_away]
  copter-link-keeps-mission:
    promise: With bit 1 of FS_OPTIONS, a mission goes on without the ground station.
    from: [copter on a mission]
    params: {FS_GCS_ENABLE: {one_of: [1, 5]}, FS_OPTIONS: 2}
    steps: [{fault: link_loss, for: 20, expect: [{always: mode == "AUTO"}]}]
  copter-battery-returns:
    promise: With BATT_FS_LOW_ACT 2, a low battery brings it home.
    from: [copter by hand, copter guided, copter on a mission]
    params: {BATT_LOW_VOLT: 11.3, BATT_FS_LOW_ACT: 2, BATT_LOW_TIMER: {one_of: [2, 5, 10]}}
    steps:
      - &runs_low {fault: battery_drain, to: 35, background: true}
      - {wait: mode == "RTL", timeout: param("BATT_LOW_TIMER") + 5}
      - *lands_at_home
  copter-battery-lands:
    promise: With BATT_FS_CRT_ACT 1, a critical battery lands it, whatever a low one does.
    from: [copter by hand, copter guided, copter on a mission]
    params: {BATT_LOW_VOLT: 11.5, BATT_CRT_VOLT: 11.3, BATT_FS_LOW_ACT: {one_of: [0, 2, 3]}, BATT_FS_CRT_ACT: 1}
    steps: [*runs_low, {wait: mode == "LAND", timeout: 15}, *lands_away]
  copter-battery-only-warns:
    promise: With BATT_FS_LOW_ACT 0, a low battery only warns.
    from: [copter guided]
    params: {BATT_LOW_VOLT: 11.3, BATT_FS_LOW_ACT: 0}
    steps: [*runs_low, {hold: 20, expect: [{always: mode == "GUIDED"}, {eventually: said("is low")}]}]
  copter-estimator-lands:
    promise: With FS_EKF_ACTION 1, it lands upright when it loses its position in a mode that needs one.
    from: [copter guided, copter on a mission]
    params: {FS_EKF_ACTION: 1}
    steps:
      - {fault: gps_loss, background: true}
      - {wait: mode == "LAND", timeout: 20}
      - {wait: true.alt < 1, timeout: 120, expect: [{never: true.tilt > 45}]}
    allow: [crash, unsettled]   # without a position it drifts as it touches down
  copter-estimator-holds-height:
    promise: With FS_EKF_ACTION 2, it holds its height when it loses its position.
    from: [copter guided]
    params: {FS_EKF_ACTION: 2}
    steps:
      - {fault: gps_loss, background: true}
      - {wait: mode == "ALT_HOLD", timeout: 20}
      - {hold: 10, expect: [{always: abs(true.climb) < 1}]}
  copter-return-climbs:
    promise: RTL climbs to RTL_ALT before it flies home, and lands there.
    from: [copter by hand, copter guided, copter on a mission]
    params: {RTL_ALT: {one_of: [4500, 6000]}, RTL_CONE_SLOPE: 0, RTL_SPEED: {one_of: [0, 400, 800]}}
    steps:
      - mode: RTL
      - {wait: true.home_distance < 10, timeout: 150}
      - {hold: 1, expect: [{always: abs(true.alt - param("RTL_ALT") / 100) < 2}]}
      - *lands_at_home
  copter-return-hovers:
    promise: With RTL_ALT_FINAL, RTL ends in a hover at that height over home.
    from: [copter by hand, copter guided]
    params: {RTL_ALT_FINAL: {one_of: [300, 800]}}
    steps:
      - mode: RTL
      - {wait: true.home_distance < 2 and abs(true.alt - param("RTL_ALT_FINAL") / 100) < 0.7, steady: 10, timeout: 150}
  copter-fence-returns:
    promise: With FENCE_ACTION 1, leaving the circle brings it home.
    from: [copter guided]
    params: {FENCE_ENABLE: 1, FENCE_TYPE: 2, FENCE_RADIUS: {between: [130, 200]}, FENCE_ACTION: 1}
    steps:
      - &flies_out {repeat: 1, steps: [{mode: ALT_HOLD}, {sticks: {pitch: {between: [-0.7, -0.3]}}}]}
      - {wait: mode == "RTL", timeout: 120, expect: [{never: true.fence_distance < -10}]}
      - release
      - *lands_at_home
    allow: [fence_exit]
  copter-fence-lands:
    promise: With FENCE_ACTION 2, leaving the circle lands it.
    from: [copter guided]
    params: {FENCE_ENABLE: 1, FENCE_TYPE: 2, FENCE_RADIUS: {between: [130, 200]}, FENCE_ACTION: 2}
    steps: [*flies_out, {wait: mode == "LAND", timeout: 120, expect: [{never: true.fence_distance < -10}]}, release, *lands_away]
    allow: [fence_exit]
  copter-fence-stops-loiter:
    promise: In LOITER it stops short of the fence, however the sticks are held.
    from: [copter guided]
    params: {FENCE_ENABLE: 1, FENCE_TYPE: 3, FENCE_RADIUS: {between: [130, 160]}, FENCE_ALT_MAX: {between: [40, 60]}}
    steps:
      - mode: LOITER
      - sticks: {pitch: {between: [-1, -0.5]}, roll: {between: [-1, 1]}, throttle: {between: [0, 1]}}
        for: 45
        expect: [{always: true.fence_distance > -0.5}]
      - release: 5
  copter-pilot-takes-over:
    promise: A pilot can take over from a mission or a return, and it then stops.
    from: [copter guided, copter on a mission]
    steps:
      - mode: {one_of: [RTL, LAND, BRAKE, SMART_RTL]}
      - hold: {between: [1, 4]}
      - &takes_over {repeat: 1, steps: [{mode: LOITER}, {release: 10}]}
      - &stays {hold: 8, expect: [{always: mode == "LOITER" and true.groundspeed < 0.5 and abs(true.climb) < 0.3}]}
  copter-pilot-overrides-failsafe:
    promise: A pilot can take over from a failsafe.
    from: [copter guided, copter on a mission]
    params: {BATT_LOW_VOLT: 11.3, BATT_FS_LOW_ACT: {one_of: [1, 2, 3]}, BATT_LOW_TIMER: 2}
    steps: [*runs_low, {wait: mode == "return" or mode == "land", timeout: 10}, *takes_over, *stays]
  copter-mission:
    promise: A mission flies its items in order, along their lines, and meets the ground only to land.
    vehicle: copter
    shrinks: true
    weight: 6
    params: {WPNAV_SPEED: {one_of: [500, 1000, 1500]}, WPNAV_RADIUS: {one_of: [100, 200, 500]}}
    steps:
      - mission:
          - takeoff: {between: [8, 25]}
          - some_of:
              - waypoint: &place {north: {between: [-120, 120]}, east: {between: [-120, 120]}, alt: {between: [6, 40]}}
              - spline: *place
              - {waypoint: *place, for: {one_of: [1, 4]}}
              - {spline: *place, for: {one_of: [1, 4]}}
              - {loiter: *place, for: 3}
              - {loiter: *place, turns: 1, radius: {between: [5, 20]}}
              - delay: {between: [1, 5]}
              - speed: {between: [3, 14]}
              - yaw: {between: [0, 359]}
          - {one_of: [land, return]}
  plane-radio-returns:
    promise: With FS_LONG_ACTN 1, a lost radio brings it home after FS_LONG_TIMEOUT, and it keeps its height.
    from: [plane by hand, plane on a mission]
    params: {FS_SHORT_ACTN: {one_of: [0, 1]}, FS_LONG_ACTN: 1, FS_LONG_TIMEOUT: {between: [3, 10]}}
    steps:
      - {fault: rc_loss, background: true}
      - {wait: mode == "RTL", timeout: param("FS_LONG_TIMEOUT") + 4}
      - &circles_home {wait: true.home_distance < 150, timeout: 150, expect: [{always: true.alt > 30}]}
  plane-radio-keeps-mission:
    promise: With FS_SHORT_ACTN 0 and FS_LONG_ACTN 0, a mission goes on without the radio.
    from: [plane on a mission]
    params: {FS_SHORT_ACTN: 0, FS_LONG_ACTN: 0}
    steps: [{fault: rc_loss, for: 20, expect: [{always: mode == "AUTO"}]}]
  plane-link-returns:
    promise: With FS_GCS_ENABL 1 and FS_LONG_ACTN 1, a lost ground station brings it home.
    from: [plane on a mission]
    params: {FS_GCS_ENABL: 1, FS_LONG_ACTN: 1, FS_LONG_TIMEOUT: {between: [3, 10]}}
    steps: [{fault: link_loss, background: true}, {wait: mode == "RTL", timeout: param("FS_LONG_TIMEOUT") + 4}, *circles_home]
  plane-battery-returns:
    promise: With BATT_FS_LOW_ACT 1, a low battery brings it home.
    from: [plane by hand, plane on a mission]
    params: {BATT_LOW_VOLT: 11.3, BATT_FS_LOW_ACT: 1}
    steps: [*runs_low, {wait: mode == "RTL", timeout: 15}, *circles_home]
  plane-return-height:
    promise: RTL circles home at RTL_ALTITUDE.
    from: [plane by hand, plane on a mission]
    params: {RTL_ALTITUDE: {between: [50, 140]}}
    steps:
      - mode: RTL
      - {wait: true.home_distance < 160 and abs(true.alt - param("RTL_ALTITUDE")) < 4, steady: 20, timeout: 200}
  plane-fence-returns:
    promise: With FENCE_ACTION 1, leaving the circle brings it home.
    from: [plane by hand, plane on a mission]
    params: {FENCE_ENABLE: 1, FENCE_TYPE: 2, FENCE_RADIUS: {between: [800, 1100]}, FENCE_ACTION: 1}
    steps: [{wait: mode == "RTL", timeout: 90, expect: [{never: true.fence_distance < -30}]}, *circles_home]
    allow: [fence_exit]
  plane-pilot-takes-over:
    promise: A pilot can take over, and FBWA then keeps the bank within ROLL_LIMIT_DEG.
    from: [plane on a mission]
    params: {ROLL_LIMIT_DEG: {between: [25, 55]}}
    steps:
      - mode: FBWA
      - {sticks: {roll: {one_of: [-1, 1]}, throttle: 0.4}, for: 8, expect: [{metric: abs(max(abs(true.roll)) - param("ROLL_LIMIT_DEG")) < 12}]}
      - mode: LOITER
  quadplane-radio-lands:
    promise: A QuadPlane that loses its radio in a hover lands.
    from: [quadplane by hand]
    steps: [{fault: rc_loss, background: true}, {wait: mode == "QLAND", timeout: 10}, {wait: not armed, timeout: 150}]
  quadplane-return-lands:
    promise: QRTL lands at home.
    from: [quadplane by hand]
    steps: [{mode: QRTL}, *lands_at_home]
