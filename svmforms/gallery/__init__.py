"""The figures for the lectures, which ``svmforms figures`` draws. Nothing here is public."""

__all__: list[str] = []
