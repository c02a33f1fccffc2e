"""`python -m models` and `torchrun -m models`."""

from leaveout.models.cli import main

if __name__ == "__main__":
    main()
