-- Once a copter hovers in GUIDED, flies it around home, and then home.
local polygon = require("polygon")

local TABLE, GUIDED, RTL, CORNERS = 77, 4, 6, 4
assert(param:add_table(TABLE, "PTRL_", 2), "the parameter table is taken")
assert(param:add_param(TABLE, 1, "RADIUS", 10))
assert(param:add_param(TABLE, 2, "START", 0))
local radius, start = Parameter("PTRL_RADIUS"), Parameter("PTRL_START")

local corner, target = 0, nil

local function update()
  local here = ahrs:get_location()
  if start:get() == 0 or vehicle:get_mode() ~= GUIDED or not here then
    return update, 100
  end
  if not target or here:get_distance(target) < 1 then
    if corner == CORNERS then
      vehicle:set_mode(RTL)
      return
    end
    target = ahrs:get_home()
    target:alt(here:alt())
    target:offset(polygon.corner(corner, CORNERS, radius:get()))
    vehicle:set_target_location(target)
    corner = corner + 1
  end
  return update, 100
end

return update()
