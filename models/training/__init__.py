"""The training loop, devices, checkpoints and settings."""
