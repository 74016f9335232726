"""A run's directory: its result, manifest, fingerprint and trace links."""
