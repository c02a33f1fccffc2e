"""Frames of videos, their regions and the detector, for every source of actions."""
