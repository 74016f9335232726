# The second airspeed sensor becomes the primary when the first is no longer to be used.
requires: {autopilot: ardupilot, vehicle: plane}
params: {ARSPD2_TYPE: 100, ARSPD2_USE: 1}
steps: [{takeoff: 30}, {set_param: {ARSPD_USE: 0}}, {hold: 5s}]
expect: [{eventually: 'said("Airspeed primary changed")'}]
