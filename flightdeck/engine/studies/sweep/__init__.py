"""Every fault at every moment of one scenario, each as a branch of its flight."""
