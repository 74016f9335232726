-- A gimbal driver that only reports where it is asked to look.
local function report()
  mount:set_attitude_euler(0, 0, 0, 0)
  local mode, place = mount:get_mode(0), mount:get_location_target(0)
  local where = place and ("at %.4f %.4f"):format(place:lat() * 1e-7, place:lng() * 1e-7) or "nowhere"
  gcs:send_named_float("MODE", mode)
  gcs:send_text(6, ("mode %d looks %s"):format(mode, where))
  return report, 500
end

return report()
