"""What is known of tables in general. Each thing is listed once."""
