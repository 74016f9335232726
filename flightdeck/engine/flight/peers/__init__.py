"""Programs and ground stations that share the vehicle's link, and the recording of what they do."""
