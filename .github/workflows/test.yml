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
      - run: ./dev test

  # The formatter's and the linter's verdicts depend on their version, so this pins Debian 12.
  check:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --security-opt seccomp=unconfined
    steps:
      - run: apt-get update -qq && apt-get install -qq git && git config --global safe.directory '*'
      - uses: actions/checkout@v4
      - run: ./dev check
