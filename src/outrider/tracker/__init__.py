"""Issues: where they are kept, and which of them may be worked on."""
