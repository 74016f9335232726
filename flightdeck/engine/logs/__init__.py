"""Dataflash, ULog and tlog files, each read into a Recording."""
