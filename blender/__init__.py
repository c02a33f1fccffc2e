"""The scene and its rendering by Cycles. `python -m leaveout.blender` is the child process of `datagen`.

Only `shot`, `quality` and `layers` can be imported without bpy.
"""
