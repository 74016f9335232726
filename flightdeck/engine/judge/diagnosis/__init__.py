"""How a logged flight ended, and why, from what a real aircraft logs."""
