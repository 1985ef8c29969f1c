name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        machine: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.machine }}
    steps:
      - uses: actions/checkout@v4
      # The tests of live captures and of guard make network namespaces, which needs root.
      - run: sudo CI=true ./dev test

  # The formatter's and the linter's verdicts depend on their version, so this pins Debian 12.
  check:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged
    steps:
      - run: apt-get update -qq && apt-get install -qq git ca-certificates && git config --global safe.directory '*'
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2 # for the libraries that test the wheel
        with:
          init-shell: none
      - run: ./dev check
