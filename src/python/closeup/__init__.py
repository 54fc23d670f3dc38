"""See where two tensors differ, whether it is noise or a bug, and which tolerance to use.

`look` opens the screen, `assert_close` is an assertion with a diagnosis, and `record` saves the outputs of
a model's layers. The comparisons are made by the `closeup` binary that comes with this package.
"""

from ._compare import assert_close, look
from ._record import record

__all__ = ["assert_close", "look", "record"]
