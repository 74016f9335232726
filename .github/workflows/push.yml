name: push
on: [push, pull_request]
permissions:
  contents: read
env:
  RELEASE: "4.6.2"
jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run
  suite:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install .
      - run: flightdeck firmware get copter "$RELEASE" && flightdeck firmware get plane "$RELEASE"
      - run: flightdeck run all --retries 2 --junit suite.xml
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: runs
          path: runs
