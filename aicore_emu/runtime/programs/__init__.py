"""Running a program that has its own `main`: what its `acl` calls and its launches do."""
