-- Sends a plane home once it is further away than LEASH_LENGTH metres.
local TABLE, RTL = 78, 11
assert(param:add_table(TABLE, "LEASH_", 1), "the parameter table is taken")
assert(param:add_param(TABLE, 1, "LENGTH", 2000))
local length = Parameter("LEASH_LENGTH")

local function update()
  local here = ahrs:get_location()
  if arming:is_armed() and here and here:get_distance(ahrs:get_home()) > length:get() then
    gcs:send_text(6, "Leash: turning back")
    vehicle:set_mode(RTL)
    return
  end
  return update, 200
end

return update()
