"""The plugin that pytest finds. It is empty in a Python that is too old for the real one."""

import os
import sys

if "CLOSEUP_STAGING" in os.environ and sys.version_info[:2] >= (3, 8):
    plugin = __import__("_closeup._capture.pytest_plugin", fromlist=["__all__"])
    globals().update({name: getattr(plugin, name) for name in plugin.__all__})
