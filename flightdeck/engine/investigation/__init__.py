"""From two commits to the one that changed a flight, and on to what it touches and what mends it."""
