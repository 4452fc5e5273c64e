"""What each format and colour space needs in order to become upright sRGB pixels."""
