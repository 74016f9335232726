"""Which firmware there is, which models it offers, and how to get more."""
