"""The `ra-capnet` command: one thin module for each subcommand, with heavy imports made late."""
