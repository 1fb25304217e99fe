"""Apache DataSketches' HLL, for `hllguard evaluate --counter 'python3 python_library.py'`."""
import sys

from datasketches import hll_sketch  # type: ignore[import]

for line in sys.stdin:
    command, _, argument = line.rstrip("\n").partition(" ")
    if command == "new":
        sketch = hll_sketch(12)
    elif command == "add":
        sketch.update(argument)
    else:
        print(sketch.get_estimate(), flush=True)
