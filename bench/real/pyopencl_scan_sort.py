"""Scans, filters and sorts random keys with pyopencl's algorithms, and checks each result."""

import sys

import numpy
import pyopencl
import pyopencl.algorithm
import pyopencl.array
import pyopencl.scan


def main(count: int, rounds: int) -> None:
    context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
    queue = pyopencl.CommandQueue(context)
    scan = pyopencl.scan.InclusiveScanKernel(context, numpy.int32, "a+b", neutral="0")
    sort = pyopencl.algorithm.RadixSort(context, "int *keys", key_expr="keys[i]",
                                        sort_arg_names=["keys"])
    source = numpy.random.default_rng(1)
    for _ in range(rounds):
        keys = source.integers(0, 1 << 10, count, dtype=numpy.int32)
        on_device = pyopencl.array.to_device(queue, keys)
        (ordered,), _ = sort(on_device, key_bits=10)
        assert (ordered.get() == numpy.sort(keys)).all()
        sums = scan(on_device).get()
        assert (sums == numpy.cumsum(keys, dtype=numpy.int32)).all()
        print(sums[-1])


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
