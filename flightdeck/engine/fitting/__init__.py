"""Describes an aircraft from its flight logs, and flies that description against them."""
