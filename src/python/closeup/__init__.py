"""See where two tensors differ, whether it is noise or a bug, and which tolerance to use.

`look` opens the screen, `assert_close` is an assertion with a diagnosis, `record` saves the outputs of a
model's layers, and `shake` offers an input to `closeup flaky`. The comparisons are made by the `closeup` binary
that comes with this package.
"""

from ._compare import assert_close, look
from ._record import record
from ._shake import shake

__all__ = ["assert_close", "look", "record", "shake"]
