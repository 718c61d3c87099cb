"""Only this package knows about older formats.

Each kind of stored file has one pure function that gives its content in today's format. Readers
apply it, and never write the result back.
"""

FORMAT = 2
READABLE_FORMATS = (1, 2)
