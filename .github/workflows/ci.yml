name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    container: debian:12 # the formatter's and the prover's versions are Debian 12's
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        command: [.ci/run, make setup prove, make setup cross]
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git make
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: ${{ matrix.command }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings-${{ strategy.job-index }}
          path: build/fuzz/findings
          if-no-files-found: ignore
