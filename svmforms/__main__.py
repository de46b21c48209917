"""``python -m svmforms``, for where the ``svmforms`` command is not on the path."""

from svmforms.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
