schema: 1
intent: In FLOWHOLD a copter follows the stick, and stops by optical flow alone when it is released.
requires: {autopilot: ardupilot, vehicle: copter, capabilities: optical_flow}
params:
  SIM_FLOW_ENABLE: 1
  FLOW_TYPE: {value: 10, why: the simulated sensor}
  SIM_TERRAIN: {value: 0, why: flat ground}
steps:
  - takeoff: 5
  - mode: FLOWHOLD
  - {sticks: {pitch: -0.3}, for: 3s, expect: [{id: moves, eventually: true.groundspeed > 1}]}
  - {release: 15s, expect: [{id: stops, eventually: true.groundspeed < 0.3}]}
  - land
