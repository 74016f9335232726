"""The vehicle's clock, as the users' programs get it."""
