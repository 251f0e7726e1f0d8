"""Runs common OpenCV functions on its OpenCL path, and prints a checksum of each result."""

import sys
import zlib

import cv2
import numpy


def main(frames: int) -> None:
    assert cv2.ocl.useOpenCL(), "OpenCV found no OpenCL device"
    source = numpy.random.default_rng(1)
    turn = cv2.getRotationMatrix2D((320, 240), 20, 1.1)
    for _ in range(frames):
        coarse = cv2.UMat(source.integers(0, 256, (60, 80, 3), dtype=numpy.uint8))
        colour = cv2.resize(coarse, (640, 480))
        grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
        results = {
            "blur": cv2.GaussianBlur(colour, (5, 5), 1.2),
            "sobel": cv2.Sobel(grey, cv2.CV_16S, 1, 0),
            "median": cv2.medianBlur(grey, 3),
            "warp": cv2.warpAffine(grey, turn, (640, 480)),
            "equalise": cv2.equalizeHist(grey),
            "threshold": cv2.threshold(grey, 128, 255, cv2.THRESH_BINARY)[1],
            "dilate": cv2.dilate(grey, numpy.ones((3, 3), numpy.uint8)),
            "pyramid": cv2.pyrDown(grey),
            "integral": cv2.integral(grey),
            "edges": cv2.Canny(grey, 40, 120),
        }
        for name, result in results.items():
            print(name, zlib.crc32(result.get().tobytes()))
        print("extremes", cv2.minMaxLoc(grey)[:2], cv2.sumElems(grey))


if __name__ == "__main__":
    main(int(sys.argv[1]))
