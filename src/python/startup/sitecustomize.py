"""Python imports this as it starts, because `closeup capture` puts its folder first on PYTHONPATH.

Any Python that the command starts reads it, so its syntax is that of all of them.
"""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))

if "CLOSEUP_STAGING" in os.environ and sys.version_info[:2] >= (3, 8):
    try:
        __import__("_closeup._capture.hook", fromlist=["install"]).install()
    except ImportError as error:
        # This Python was built without one of the standard modules.
        sys.stderr.write("closeup: warning: nothing can be captured in this Python: " + str(error) + "\n")

# This file hides any other of its name, such as a distribution's or that of a coverage tool.
own_module = sys.modules.pop("sitecustomize")
own_place = [os.path.abspath(entry) for entry in sys.path].index(HERE)
own_entry = sys.path.pop(own_place)
try:
    __import__("sitecustomize")
except ImportError as error:
    if "sitecustomize" not in str(error):
        raise
finally:
    sys.modules.setdefault("sitecustomize", own_module)
    sys.path.insert(own_place, own_entry)
