schema: 1
intent: A copter carries a parcel around a closed area in a breeze, sets it down, and returns, all inside its fence.
requires: {vehicle: copter}
params:
  ardupilot:
    SIM_WIND_SPD: 4
    SIM_WIND_DIR: 250
    FENCE_ENABLE: 1
    FENCE_TYPE: 5
    FS_GCS_ENABLE: 1
    BATT_LOW_VOLT: 11
    BATT_FS_LOW_ACT: 2
  px4:
    NAV_DLL_ACT: 2
    GF_ACTION: 3
steps:
  - mission:
      - takeoff: 40
      - speed: 8
      - waypoint: {north: 250, east: 0, alt: 40}
      - waypoint: {north: 250, east: 300, alt: 40}
      - waypoint: {north: 120, east: 380, alt: 40}
      - waypoint: {north: 120, east: 380, alt: 4, for: 8s}
      - waypoint: {north: 120, east: 380, alt: 40}
      - waypoint: {north: 0, east: 300, alt: 40}
      - waypoint: {north: 0, east: 0, alt: 40}
      - land
      - fence: [[-50, -50], [300, -50], [300, 430], [-50, 430]]
      - fence: {radius: 50, north: 130, east: 170, exclude: true}
expect:
  - {id: in-the-area, always: true.fence_distance > 0, requirement: containment}
  - {id: low, always: true.alt < 60, requirement: ceiling}
