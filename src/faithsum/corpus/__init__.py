"""Reading and writing of users' files, and division of a corpus into splits."""
