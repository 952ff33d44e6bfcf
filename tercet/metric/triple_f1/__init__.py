"""An `evaluate` module that can be published by itself: nothing here imports the rest of Tercet."""
