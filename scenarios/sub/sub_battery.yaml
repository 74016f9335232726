schema: 1
intent: A submarine whose battery runs low rises to the surface.
requires: {vehicle: sub}
params:
  BATT_LOW_VOLT: 10.5
  BATT_FS_LOW_ACT: {value: 3, why: surface on a low battery}
steps:
  - do: sub_dive
  - fault: battery_drain
    background: true
    expect:
      - {id: surfaces, eventually: mode == "SURFACE", within: 20s}
  - wait: true.alt > -0.5
