"""The recipes of `peshkar train`. Each module has a function `run_recipe(data, config, run)`."""
