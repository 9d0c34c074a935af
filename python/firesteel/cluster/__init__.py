"""The engine's hands on Ray. They submit tasks and pass bytes on; src/cluster decides the rest."""
