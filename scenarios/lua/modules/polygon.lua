local polygon = {}

-- Metres north and east of the centre, for a corner of a regular polygon. Corner 0 lies north.
function polygon.corner(index, corners, radius)
  local angle = 2 * math.pi * index / corners
  return radius * math.cos(angle), radius * math.sin(angle)
end

return polygon
