"""Questions that take many flights: campaigns, comparisons, searches and coverage."""
