# A plane's derivative feed-forward is scaled by airspeed as its feed-forward is, and counted once.
requires: {autopilot: ardupilot, vehicle: plane}
params: {RLL_RATE_D_FF: 0.02}
steps: [{takeoff: 30}, {mode: FBWA}, {sticks: {roll: 0.7, throttle: 0.5}, for: 3s}]
