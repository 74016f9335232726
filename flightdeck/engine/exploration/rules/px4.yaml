# What PX4's manual promises. docs/exploring.md has the format.
schema: 1
situations:
  copter holding:
    - takeoff: {between: [12, 25]}
    - goto: {north: {between: [40, 80]}, east: {between: [-50, 50]}}
  copter by hand:
    - takeoff: {between: [12, 25]}
    - goto: {north: {between: [-80, -40]}, east: {between: [-50, 50]}}
    - mode: {one_of: [POSCTL, ALTCTL]}
    - {sticks: {roll: {between: [-0.4, 0.4]}, yaw: {between: [-0.3, 0.3]}}, for: 3}
    - release: 3
  copter on a mission:
    - mission:
        - takeoff: {between: [15, 25]}
        - waypoint: {north: {between: [-300, 300]}, east: 500, alt: {between: [15, 40]}}
        - waypoint: {north: 0, east: 700}
      wait: false
    - wait: home_distance > 50
rules:
  px4-radio-returns:
    promise: With NAV_RCL_ACT 2, a lost radio brings it home after COM_FAIL_ACT_T.
    from: [copter by hand, copter holding, copter on a mission]
    params: {NAV_RCL_ACT: 2, COM_FAIL_ACT_T: {one_of: [0, 3, 5]}, COM_RCL_EXCEPT: 0}
    steps:
      - {fault: rc_loss, background: true}
      - &returns {wait: mode == "RTL", timeout: param("COM_FAIL_ACT_T") + 9}
      - &lands_at_home {wait: not armed, timeout: 240, expect: [{eventually: not armed and true.home_distance < 4}]}
  px4-radio-lands:
    promise: With NAV_RCL_ACT 3, a lost radio lands it.
    from: [copter by hand, copter holding]
    params: {NAV_RCL_ACT: 3, COM_FAIL_ACT_T: {one_of: [0, 3]}, COM_RCL_EXCEPT: 0}
    steps:
      - {fault: rc_loss, background: true}
      - &lands {wait: mode == "land", timeout: 15}
      - &lands_away {wait: not armed, timeout: 150, expect: [{always: true.home_distance > 15}]}
  px4-radio-keeps-mission:
    promise: With bit 0 of COM_RCL_EXCEPT, a mission goes on without the radio.
    from: [copter on a mission]
    params: {NAV_RCL_ACT: {one_of: [2, 3]}, COM_RCL_EXCEPT: 1}
    steps: [{fault: rc_loss, for: 15, expect: [{always: mode == "MISSION"}]}]
  px4-link-returns:
    promise: With NAV_DLL_ACT 2, it comes home once the ground station has been silent for COM_DL_LOSS_T.
    from: [copter holding, copter on a mission]
    params: {NAV_DLL_ACT: 2, COM_DL_LOSS_T: {one_of: [5, 8, 12]}, COM_FAIL_ACT_T: 0, COM_RCL_EXCEPT: 7}
    steps:
      - {fault: link_loss, background: true}
      - {hold: param("COM_DL_LOSS_T") - 3, expect: [{never: mode == "RTL"}]}
      - *returns
      - *lands_at_home
  px4-link-ignored:
    promise: With NAV_DLL_ACT 0, a mission goes on without the ground station.
    from: [copter on a mission]
    params: {NAV_DLL_ACT: 0, COM_DL_LOSS_T: 5, COM_RCL_EXCEPT: 7}
    steps: [{fault: link_loss, for: 20, expect: [{always: mode == "MISSION"}]}]
  px4-battery-returns:
    promise: With COM_LOW_BAT_ACT 3, a critical battery brings it home.
    from: [copter by hand, copter holding, copter on a mission]
    params: {COM_LOW_BAT_ACT: 3, BAT_CRIT_THR: 0.12}
    steps:
      - &watches_battery {set_param: {CBRK_SUPPLY_CHK: 0}}
      - &runs_low {fault: battery_drain, to: 10, background: true}
      - {wait: mode == "RTL", timeout: 25}
      - *lands_at_home
  px4-battery-lands:
    promise: With COM_LOW_BAT_ACT 2, a critical battery lands it.
    from: [copter by hand, copter holding]
    params: {COM_LOW_BAT_ACT: 2, BAT_CRIT_THR: 0.12}
    steps: [*watches_battery, *runs_low, {wait: mode == "land", timeout: 25}, *lands_away]
  px4-return-climbs:
    promise: A return climbs to RTL_RETURN_ALT before it flies home, and lands there.
    from: [copter by hand, copter holding, copter on a mission]
    params: {RTL_RETURN_ALT: {between: [45, 60]}, RTL_CONE_ANG: 0}
    steps:
      - mode: RTL
      - {wait: true.home_distance < 15, timeout: 150}
      - {hold: 1, expect: [{always: abs(true.alt - param("RTL_RETURN_ALT")) < 4}]}
      - *lands_at_home
  px4-fence-returns:
    promise: With GF_ACTION 3, leaving the circle brings it home.
    from: [copter holding]
    params: {GF_MAX_HOR_DIST: {between: [110, 150]}, GF_ACTION: 3, COM_FAIL_ACT_T: 0}
    steps:
      - velocity: {north: {between: [3, 6]}}
      - {wait: mode == "RTL", timeout: 60, expect: [{never: true.fence_distance < -15}]}
      - *lands_at_home
    allow: [fence_exit]
  px4-fence-holds:
    promise: With GF_ACTION 2, it holds when it passes the ceiling.
    from: [copter holding]
    params: {GF_MAX_VER_DIST: {between: [35, 50]}, GF_ACTION: 2}
    steps:
      - velocity: {up: 2}
      - {wait: mode == "LOITER", timeout: 40}
      - {hold: 10, expect: [{always: true.alt < param("GF_MAX_VER_DIST") + 8}]}
    allow: [fence_exit]
  px4-pilot-takes-over:
    promise: A pilot can take over from a mission, a return or a landing, and it then stops.
    from: [copter holding, copter on a mission]
    steps:
      - mode: {one_of: [RTL, LAND]}
      - hold: {between: [1, 4]}
      - mode: POSCTL
      - release: 10
      - {hold: 8, expect: [{always: mode == "POSCTL" and true.groundspeed < 0.8 and abs(true.climb) < 0.6}]}
  px4-mission:
    promise: A mission flies its items in order, along their lines, and meets the ground only to land.
    vehicle: copter
    shrinks: true
    weight: 3
    params: {MPC_XY_CRUISE: {between: [3, 10]}, NAV_ACC_RAD: {one_of: [1, 2, 5]}}
    steps:
      - mission:
          - takeoff: {between: [8, 25]}
          - some_of:
              - waypoint: &place {north: {between: [-90, 90]}, east: {between: [-90, 90]}, alt: {between: [6, 35]}}
              - {waypoint: *place, for: {one_of: [1, 4]}}
              - {loiter: *place, for: 3}
              - delay: {between: [1, 5]}
              - speed: {between: [3, 10]}
          - {one_of: [land, return]}
