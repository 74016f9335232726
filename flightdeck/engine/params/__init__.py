"""Parameters across firmware versions and aircraft: renames, dumps, and the account of each."""
