schema: 1
intent: Arm in GUIDED, and go straight down to a depth.
requires: {autopilot: ardupilot, vehicle: sub}
inputs: {depth: 5}
steps:
  - mode: GUIDED
  - arm
  - goto: {alt: -depth}
