"""Code that several of the Python tests use."""
