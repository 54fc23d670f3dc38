"""What `closeup capture` runs inside the user's Python.

`hook` puts a `stand_in` in place of each of the `targets`. `calls` has their arguments read and put in
`staging`. When one of the `runners` reports a failure, `failures` keeps the records that are to `blame`, or
else makes a `guess`. The binary turns what was kept into capture folders.

Nothing here imports NumPy or PyTorch, and nothing here may change a test's outcome.
"""
