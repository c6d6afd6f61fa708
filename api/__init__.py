"""The Python API: `crispflow.run` and `crispflow.check`, with what they return."""
