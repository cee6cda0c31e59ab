"""From a file or a frame to coded cases. Nothing here needs the compiler."""
