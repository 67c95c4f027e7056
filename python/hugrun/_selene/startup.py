"""The pytest plugin's PYTHONSTARTUP. It runs among a notebook's names, so it binds none."""

__import__("hugrun.pytest_plugin")
