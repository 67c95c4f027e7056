"""hugrun in Selene's place. `import hugrun` does not import this."""
