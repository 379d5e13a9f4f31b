"""The migration of version 2 model files. Only those of `auto` differ from version 3."""
