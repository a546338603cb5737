name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # .ci/api reads each release's commit.
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup component add clippy rustfmt
      - run: bash .ci/run
        shell: bash -el {0}
  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # The tests need these too. The other programs that they use come with the system.
      - run: brew install tmux fish fzf asciinema
      - run: cargo test --locked --all-features --no-fail-fast
      - run: cargo test --locked --all-features --no-fail-fast
        if: ${{ !cancelled() }}
        env:
          TMUXKIT_TEST_TRANSPORT: socket
