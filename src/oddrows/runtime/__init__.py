"""What every layer needs: errors, notices, progress, threads and compilation."""
