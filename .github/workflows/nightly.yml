name: nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: write
env:
  RELEASE: "4.6.2"
jobs:
  status:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install .
      - run: flightdeck firmware get copter "$RELEASE" && flightdeck firmware get plane "$RELEASE"
      - name: Fly everything. Failures belong in the table, so only bad usage stops the job.
        run: flightdeck run all known_failures --retries 2 || test $? -ne 2
      - run: flightdeck status --out docs/status.md || test $? -eq 1
      - uses: actions/upload-artifact@v4
        with:
          name: runs
          path: runs
      - name: Commit the table
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add docs/status.md
          git diff --cached --quiet || { git commit -m "Regenerate the status table" && git push; }
