"""The mission, fence, rally and parameter files that ground stations write."""
