"""Many repositories on many machines: a coordinator runs the loop's rounds, and workers run their tasks."""
