"""One row's question as an answer set program that a person can read and extend."""
