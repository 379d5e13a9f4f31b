"""Each format's reader, writer and editor, side by side."""
