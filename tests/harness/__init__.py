"""What the tests that run the real binary share."""
