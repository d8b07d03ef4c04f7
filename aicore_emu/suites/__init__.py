"""What `check` and `test` do with operator folders, one or a repository of them."""
