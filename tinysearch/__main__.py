"""Runs the command line as `python -m tinysearch`."""

from tinysearch.cli import main

if __name__ == "__main__":
    main(prog_name="tinysearch")
