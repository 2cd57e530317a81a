"""A module for each command. `source` opens what they are given; the folders hold their parts."""
