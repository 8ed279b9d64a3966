"""The `peshkar` command: one module per subcommand."""
