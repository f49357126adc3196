"""From an import statement to the file or package that it names, as each language does it."""
