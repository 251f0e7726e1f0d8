# A GitHub Actions workflow to copy into your own project, as .github/workflows/check-kernels.yml.
# It runs your OpenCL program on PoCL, with no GPU, and fails on an out-of-bounds access, a race, a
# divergent barrier or undefined behaviour. Set the repository variable CLTRAIL_GIT_URL to where
# you get cltrail, and change the two commands under `env`.
name: check kernels
on: [push, pull_request]

env:
  BUILD: make
  RUN: ./my-opencl-program

jobs:
  check:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      SOURCE: ${{ vars.CLTRAIL_GIT_URL }}
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates build-essential clang-22
      - uses: actions/checkout@v4
      - name: Install cltrail and PoCL
        run: |
          git clone --depth 1 "$SOURCE" /tmp/cltrail
          CC=clang-22 CXX=clang++-22 /tmp/cltrail/ci/setup
          meson install -C /tmp/cltrail/build
      - name: Build
        run: $BUILD
      - name: Trace
        run: cltrail record -o kernels.trace -- $RUN
      - name: Report
        run: cltrail report --html kernels.html kernels.trace
      - uses: actions/upload-artifact@v4
        with:
          name: kernel-report
          path: kernels.html
      - name: Check
        run: cltrail check kernels.trace
