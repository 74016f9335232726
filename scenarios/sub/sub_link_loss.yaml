schema: 1
intent: A submarine that loses its tether's link rises to the surface.
requires: {vehicle: sub}
params:
  FS_GCS_ENABLE: {value: 4, why: surface when the link is lost}
  FS_PILOT_INPUT: {value: 0, why: "the sticks share the link, and their failsafe would disarm it first"}
steps:
  - do: sub_dive
  - fault: link_loss
    for: 40s
    expect:
      - {id: not-hasty, always: mode == "GUIDED", for: 3s}
      - {id: surfaces, eventually: mode == "SURFACE", within: 8s}
      - {id: comes-up, eventually: true.alt > -0.5}
