"""Pretrained networks by name: one loader, and one cache of their features."""
