"""What `closeup capture` runs inside the user's Python.

`hook` puts a `recorder` in place of each of the `targets`. `calls` has their arguments read and put in
`staging`. When one of the `runners` reports a failure, `failures` keeps the records that are to `blame`, or
else makes a `guess`. The binary turns what was kept into capture folders.

Under `--seeds` and `flaky`, the binary also plans `trials`. `pytest_reruns` and `unittest_reruns` carry them out,
with `seeding`, and with `shakes` of what the random functions in `draws` give.

Nothing here imports NumPy or PyTorch. Without a seed, nothing here may change a value or a test's outcome.
"""
