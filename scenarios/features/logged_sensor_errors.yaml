# The same behaviour as autotest's Copter.SensorErrorFlags.
schema: 1
intent: The log has an ERR record when the barometers or the compasses fail, and another when they recover.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - &settle {hold: 2s}
  - fault: baro_failure
    for: 2s
  - *settle
  - fault: compass_failure
    for: 2s
  - *settle
expect:
  - {id: baro-fails, eventually: log.ERR.Subsys == 18 and log.ERR.ECode == 4}
  - {id: baro-recovers, eventually: log.ERR.Subsys == 18 and log.ERR.ECode == 0}
  - {id: compass-fails, eventually: log.ERR.Subsys == 3 and log.ERR.ECode == 4}
  - {id: compass-recovers, eventually: log.ERR.Subsys == 3 and log.ERR.ECode == 0}
