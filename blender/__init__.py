"""The scene and its rendering by Cycles. `python -m leaveout.blender` is the child process of `datagen`.

Only `shot`, `quality`, `layers`, `meshfiles` and `repairing` can be imported without bpy.
"""
