site_name: flightdeck
theme: readthedocs
validation: {anchors: warn, omitted_files: warn}
markdown_extensions: [pymdownx.superfences, pymdownx.highlight]
nav:
  - index.md
  - tutorial.md
  - Jobs:
      - your-parameters.md
      - your-mission.md
      - your-lua-script.md
      - programs.md
      - your-fork.md
      - plugins.md
  - Flying:
      - firmware.md
      - scenarios.md
      - missions-and-faults.md
      - parameters.md
      - several-vehicles.md
      - gazebo.md
      - cockpit.md
      - python.md
  - Results:
      - failed-run.md
      - viewer.md
      - runs.md
      - claims.md
      - repeatability.md
  - Many flights:
      - ci.md
      - studies.md
      - investigating.md
      - exploring.md
      - around-the-culprit.md
  - Reference:
      - glossary.md
      - commands.md
      - command-reference.md
      - reference.md
      - python-reference.md
      - measurements.md
      - status.md
      - comparison.md
      - development.md
