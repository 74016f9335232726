"""What the firmware's manual promises, as data, and the flights that hold one build to it."""
