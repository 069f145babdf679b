# The only place where the macOS back end really runs.
name: macOS
on: [push, pull_request]
permissions:
  contents: read
jobs:
  conformance:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Install and self-test, in a throw-away home
        run: make build && env -i HOME="$(mktemp -d)" PATH=/usr/bin:/bin sh -c 'bin/guard install && bin/guard doctor'
      - name: Install the programs that the tests drive
        run: |
          brew install awscli coreutils direnv gh git-lfs gnupg libpq mysql-client node rclone
          brew link --force --overwrite libpq mysql-client
      - name: Conformance suite, as a user and as root
        run: sudo env CI=true PATH="$PATH" go test -count=1 ./wrapper
