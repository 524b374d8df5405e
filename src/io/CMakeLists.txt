add_library(eigenwatch_io INTERFACE)
