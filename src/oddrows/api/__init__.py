"""The functions that users call, and their results. Each is imported when it is first used."""
