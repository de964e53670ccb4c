"""``python -m ltlsynth`` is the ltlsynth command."""

from ltlsynth.cli.main import main

if __name__ == "__main__":
    main()
