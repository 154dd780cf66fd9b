"""The model file, its migrations, its lock and autosave."""
