"""What a diff touches: parameters, modes and lines, and whether the suite reaches them."""
