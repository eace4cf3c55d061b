"""Builds neap and its peers, runs the same workloads on each in turn, and reports neap's lead."""
