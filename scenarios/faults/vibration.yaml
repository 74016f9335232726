schema: 1
intent: A copter that shakes at 30 m/s² keeps its height, and its log shows the shaking.
requires: {autopilot: ardupilot, vehicle: copter}
metrics:
  shaking: {value: "mean(log.VIBE[0].VibeZ)", unit: m/s²}
steps:
  - takeoff: 15
  - hold: 3s
  - fault: vibration
    for: 15s
    expect:
      - {id: keeps-height, always: abs(true.alt - 15) < 2}
      - {id: logged, metric: shaking > 15}
  - land
