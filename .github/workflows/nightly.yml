name: nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
env:
  RELEASE: "4.6.2"
jobs:
  status:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install .
      - run: flightdeck firmware get copter "$RELEASE" && flightdeck firmware get plane "$RELEASE"
      - name: Fly everything. Failures belong in the table, so only bad usage stops the job.
        run: flightdeck run all known_failures --retries 2 || test $? -ne 2
      - run: flightdeck status >> "$GITHUB_STEP_SUMMARY" || test $? -eq 1
      - uses: actions/upload-artifact@v7
        with:
          name: runs
          path: runs
