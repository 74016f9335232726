# Before the first push: commit the baselines that `flightdeck gate --update` writes for this firmware,
# and set the repository variable FLIGHTDECK_SOURCE to what pip should install: a wheel, or a git URL.
name: flights
on: [push, pull_request]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install flightdeck
        env:
          SOURCE: ${{ vars.FLIGHTDECK_SOURCE }}
        run: pip install "${SOURCE:?set the repository variable FLIGHTDECK_SOURCE}"
      - name: Get the firmware, or build your own and `flightdeck firmware add` it
        run: flightdeck firmware get copter 4.6.2
      - run: flightdeck gate scenarios --junit gate.xml --summary gate.md
      - if: always()
        run: if [ -f gate.md ]; then cat gate.md >> "$GITHUB_STEP_SUMMARY"; fi
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: runs
          path: runs
