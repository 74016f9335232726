# Flights in which parameters come into play. They set none, and go on whatever the autopilot does.
# `shows` matches the names of those for which one is flown. For any other, all are. `for` lists the vehicles, if it is not for all.
schema: 1
provocations:
  return:
    shows: RTL|RALLY|LAND|LND|WP|MPC_|Q_RTL
    steps:
      - &takeoff {takeoff: 12, optional: true, abandon_after: 50}
      - &away {goto: {north: 120, alt: 12}, optional: true, abandon_after: 45}
      - {return: {}, optional: true, abandon_after: 150}
  battery:
    shows: BATT|BAT\d?_|COM_LOW_BAT|CBRK_SUPPLY
    steps:
      - *takeoff
      - *away
      - {set_param: {CBRK_SUPPLY_CHK: 0}, only: px4}
      - {fault: battery_drain, to: 35, background: true}
      - hold: 25
      - {fault: battery_drain, to: 12, background: true, only: px4}
      - hold: 25
  empty battery:
    shows: BATT|BAT\d?_|COM_LOW_BAT|CBRK_SUPPLY
    steps:
      - *takeoff
      - *away
      - {set_param: {CBRK_SUPPLY_CHK: 0}, only: px4}
      - {fault: battery_drain, to: 2, background: true}
      - hold: 40
  radio:
    shows: FS_THR|THR_F|FS_OPT|FS_SHORT|FS_LONG|RC_FS|RCL|COM_RC|COM_FAIL|Q_OPTIONS
    steps:
      - *takeoff
      - *away
      - &by_hand {mode: position, optional: true}
      - {fault: rc_loss, background: true}
      - hold: 40
  radio on a mission:
    shows: FS_OPT|FS_SHORT|FS_LONG|RCL
    steps:
      - &mission {mission: [{takeoff: 30}, {waypoint: {north: 900}}, {waypoint: {east: 900}}], wait: false, optional: true}
      - hold: 30
      - {fault: rc_loss, background: true}
      - hold: 30
  link:
    shows: GCS|DLL|COM_DL|FS_OPT|FS_LONG
    steps: [*mission, {hold: 30}, {fault: link_loss, background: true}, {hold: 45}]
  outwards:
    shows: FENCE|GF_|AVOID|ANGLE_MAX|TILT|LOIT|PHLD
    steps:
      - *takeoff
      - {mode: altitude, optional: true}
      - {sticks: {pitch: -0.9}, for: 90, only: copter}
      - {hold: 90, only: plane}
  towards the fence:
    shows: FENCE|GF_|AVOID|LOIT|MPC_VEL
    for: [copter]
    steps: [*takeoff, *by_hand, {sticks: {pitch: -1}, for: 70}]
  upwards:
    shows: FENCE|GF_|PILOT|MPC_Z
    for: [copter]
    steps: [*takeoff, {mode: altitude, optional: true}, {sticks: {throttle: 1}, for: 70}, {sticks: {throttle: -1}, for: 10}]
  position:
    shows: EKF|EK\d|GPS|FS_DR|COM_POS|AHRS
    steps: [*takeoff, *away, {fault: gps_loss, background: true}, {hold: 45}]
  crash:
    shows: CRASH|CHUTE|FD_|CBRK_FLIGHTTERM|CA_FAILURE
    for: [copter]
    steps: [{takeoff: 30, optional: true}, {fault: motor_failure, motor: 1, background: true}, {hold: 15}]
  tipped over:
    shows: CRASH
    for: [ardupilot copter]
    steps: [*takeoff, {fault: motor_failure, motor: 1, thrust: 0.5, background: true}, {hold: 25}]
  shaking:
    shows: VIBE|INS_|EK\d
    for: [ardupilot copter]
    steps: [*takeoff, {fault: vibration, by: 250, frequency: 47, background: true}, {hold: 30}]
  idle:
    shows: DISARM|ARM
    steps: [{arm: {}, optional: true, abandon_after: 10}, {hold: 40}]
  arming unfit:
    shows: ARM|GPS_|COMPASS|CBRK
    steps:
      - {fault: gps_degradation, satellites: 4, accuracy: 20, background: true}
      - {fault: compass_interference, by: 900, background: true}
      - hold: 12
      - {arm: {}, optional: true, abandon_after: 10}
      - hold: 3
  arming on a low battery:
    shows: ARM|BATT
    steps: [{fault: battery_drain, to: 35, background: true}, {hold: 12}, {arm: {}, optional: true, abandon_after: 10}, {hold: 3}]
  mission:
    shows: WP|MIS|NAV|TKOFF|TKO|TECS|AIRSPEED|FW_|MPC_|ATC_|PSC_|MC_
    steps:
      - mission: [{takeoff: 25}, {waypoint: {north: 250, alt: 45}}, {waypoint: {east: 250, alt: 25}}, return]
        optional: true
        abandon_after: 130
  sticks:
    shows: ANGLE|ATC_|PILOT|ACRO|LIM|RC\d|MAN|MC_|STALL
    steps:
      - {takeoff: 40, optional: true, abandon_after: 50}
      - {mode: altitude, optional: true}
      - {sticks: {roll: 1, yaw: 0.6}, for: 4}
      - {sticks: {roll: -1, pitch: 1}, for: 4}
      - release: 5
