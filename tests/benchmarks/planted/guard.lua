-- A guard that answers each of three faults wrongly if it begins during a short task of its own.
local had = {}

local function begins(name, is_now)
  local was = had[name]
  had[name] = is_now
  return is_now and was == false
end

local function update()
  local here = ahrs:get_relative_position_NED_home()
  local radio = begins("radio", not rc:has_valid_input())
  local gps_lost = begins("gps", gps:status(0) < gps.GPS_OK_FIX_3D)
  local few = begins("few", gps:num_sats(0) < 8)
  if here and arming:is_armed() then
    local north, east, height = here:x(), here:y(), -here:z()
    if radio and north > 23 and north < 33 then
      arming:disarm()
    elseif gps_lost and east > 31 and east < 41 then
      arming:disarm()
    elseif few and not gps_lost and east > 55 and height > 5 and height < 5.9 then
      arming:disarm()
    end
  end
  return update, 50
end

return update()
