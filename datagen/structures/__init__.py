"""Descriptions of several objects: their structure, how to read it, and what is true of each row."""
