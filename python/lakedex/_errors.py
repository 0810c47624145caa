class Error(Exception):
    """Every failure in lakedex. Unless `kind` is "commit_unknown", the table's rows are as they were.

    `kind` is one of "invalid_argument", "not_found", "unsupported", "corrupt", "io", "conflict" and "commit_unknown".
    """

    __module__ = "lakedex"

    def __init__(self, message: str, kind: str = "invalid_argument") -> None:
        super().__init__(message)
        self.kind = kind
