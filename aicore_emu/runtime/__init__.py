"""From a case or a bare kernel to a launch and its result."""
