"""Building the frontend and starting the processes."""
