"""A study as one netCDF file."""
