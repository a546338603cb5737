# None of these jobs has ever been run on GitHub. The first does what .ci/run does anywhere.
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
      - run: brew install tmux fish fzf asciinema mksh
      - run: .ci/programs
      - run: cargo test --locked --all-features --no-fail-fast
      - run: cargo test --locked --all-features --no-fail-fast
        if: ${{ !cancelled() }}
        env:
          TMUXKIT_TEST_TRANSPORT: socket
      - run: cargo test --locked --all-features --lib -- --ignored
        if: ${{ !cancelled() }}
  alpine:
    runs-on: ubuntu-24.04
    container: rust:alpine
    timeout-minutes: 60
    steps:
      # Neither procps nor coreutils is among these, so the library meets BusyBox's tools.
      - run: >-
          apk add git musl-dev tmux bash dash zsh fish tcsh perl less vim fzf asciinema
          openssh setpriv util-linux-misc mksh gdb sqlite nodejs npm python3
      - uses: actions/checkout@v4
      - run: .ci/programs
      - run: cargo test --locked --all-features --no-fail-fast
      - run: cargo test --locked --all-features --no-fail-fast
        if: ${{ !cancelled() }}
        env:
          TMUXKIT_TEST_TRANSPORT: socket
      - run: cargo test --locked --all-features --lib -- --ignored
        if: ${{ !cancelled() }}
  freebsd:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: vmactions/freebsd-vm@v1
        with:
          usesh: true
          copyback: false
          prepare: >-
            pkg install -y rust tmux bash dash zsh fish perl5 vim fzf textproc/py-asciinema
            mksh gdb git sqlite3 node npm python3
          run: |
            export CI=true
            .ci/programs
            cargo test --locked --all-features --no-fail-fast || failed=yes
            TMUXKIT_TEST_TRANSPORT=socket cargo test --locked --all-features --no-fail-fast || failed=yes
            cargo test --locked --all-features --lib -- --ignored || failed=yes
            test -z "$failed"
