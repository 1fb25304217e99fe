"""Apache DataSketches' C++ library, through its Python package, as one stream."""
from importlib.metadata import version
from pathlib import Path

from common import PRECISION, conda, elements, missing, serve

try:
    import datasketches  # type: ignore[import]
except ImportError:
    missing("datasketches", conda("datasketches", "python=3.11 datasketches=5.2.0"))


def count(name: str, kind: str, file: Path) -> object:
    sketch = (datasketches.cpc_sketch(int(PRECISION)) if name == "datasketches-cpc"
              else datasketches.hll_sketch(int(PRECISION), datasketches.tgt_hll_type.HLL_4))
    for element in elements(kind, file):
        sketch.update(element)
    return sketch.get_estimate()


serve(version("datasketches"), count)
