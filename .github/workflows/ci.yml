name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      # .ci/install-gh fetches a pinned gh with it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # .ci/run calls apt-get only for what is missing, and as the current user.
      # The runner's image has Chromium already; Ubuntu's own package is a snap.
      - name: Install system tools
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy bubblewrap procps strace util-linux
          command -v chromium || sudo ln -s "$(command -v google-chrome)" /usr/local/bin/chromium
      # The tests of real agent CLIs, bubblewrap and Chromium's sandbox need user namespaces.
      - name: Allow unprivileged user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go vet ./...
      # With CI set, the tests that need Linux or Chromium would fail instead of skipping.
      - run: env -u CI go test -count=1 -timeout 40m ./...
