"""Input readers: text files, tables and the built-in corpus, parsed into records."""
