"""The code of the processes that run users' Python functions. It is built into the engine."""
