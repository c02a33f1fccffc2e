"""The scene and its rendering by Cycles. `python -m blender` is the child process that `datagen` talks to.

Only `shot`, `quality` and `layers` can be imported without bpy.
"""
