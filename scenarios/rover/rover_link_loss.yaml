schema: 1
intent: A rover that loses its ground station waits for the set time, then drives home.
requires: {vehicle: rover}
params:
  FS_GCS_ENABLE: {value: 1, why: watch the ground station's heartbeat}
  FS_GCS_TIMEOUT: 5
  FS_ACTION: {value: 1, why: return}
  FS_THR_ENABLE: {value: 0, why: "the sticks share the link, and their failsafe would act first"}
steps:
  - do: rover_start
  - goto: {north: 50}
  - fault: link_loss
    for: 15s
    expect:
      - {id: not-hasty, always: mode == "GUIDED", for: 3s}
      - {id: returns, eventually: mode == "return", within: 9s}
  - wait: home_distance < 3 and groundspeed < 0.2
expect:
  - {id: ends-at-home, metric: final_offset < 3}
