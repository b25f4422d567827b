name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# .ci/run installs Debian's packages, so each job runs in a Debian container that has Go.
# --init reaps the servers that tests leave behind when they kill their parents.
jobs:
  test:
    if: github.event_name == 'push' || github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: golang:1.26-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v5
      # The checkout belongs to another user than the container's.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  nightly:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        target: [slow, fuzz, soak]
    runs-on: ubuntu-latest
    timeout-minutes: 180
    container:
      image: golang:1.26-bookworm
      # The soak mounts small disks, in order to fill them. The slow tests cut off the network.
      options: --init ${{ matrix.target != 'fuzz' && '--privileged' || '' }}
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # Some servers come from conda-forge.
      - if: matrix.target != 'fuzz'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run ${{ matrix.target }}
      - name: Keep the input that failed
        if: failure() && matrix.target == 'fuzz'
        uses: actions/upload-artifact@v4
        with:
          name: fuzz-inputs
          path: "**/testdata/fuzz"
