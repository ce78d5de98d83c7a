"""The commands. They handle arguments and messages, and import the heavy parts only when needed."""
