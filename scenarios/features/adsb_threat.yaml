# The same behaviour as autotest's Copter.AP_Avoidance.
schema: 1
intent: An ADS-B threat keeps a copter from arming, unless avoidance is off at that height.
requires: {autopilot: ardupilot, vehicle: copter}
params: {AVD_ENABLE: 1, ADSB_TYPE: 1, AVD_F_ACTION: 2, AVD_F_ALT_MIN: 0}
steps:
  - &threat
    send:
      message: ADSB_VEHICLE
      fields: {ICAO_address: 7, lat: lat * 1e7, lon: lon * 1e7, altitude: (amsl + 10) * 1000, callsign: NEAR, tslc: 1, flags: 65535}
  - hold: 1s
  - {arm: , refused: ADSB threat detected}
  - wait: ready
  - set_param: {AVD_F_ALT_MIN: floor(amsl) + 16}
  - *threat
  - hold: 1s
  - {arm: , timeout: 2s}
  - disarm
