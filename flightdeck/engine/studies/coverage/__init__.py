"""What has been flown on real firmware, and what never was."""
