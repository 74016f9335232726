schema: 1
intent: A submarine that takes in water rises to the surface.
requires:
  vehicle: sub
  since: {ardupilot: 4.7}
  why: before that, the sensor also needs LEAK1_TYPE, which no longer exists
params:
  LEAK1_PIN: {value: 0, why: one of the simulator's pins stands for the sensor}
  LEAK1_LOGIC: {value: 0, why: low when dry}
  SIM_PIN_MASK: 0
  FS_LEAK_ENABLE: {value: 2, why: surface on a leak}
steps:
  - do: sub_dive
  - hold: 3s
    expect:
      - {id: dry, always: mode == "GUIDED"}
  - set_param: {SIM_PIN_MASK: 1}
  - wait: true.alt > -0.5
    expect:
      - {id: surfaces, eventually: mode == "SURFACE", within: 3s}
