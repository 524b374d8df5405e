# Waveforms to rows, as part of the numerical core. KISS FFT's C++ form is a single header.
find_path(EIGENWATCH_KISSFFT_INCLUDE kissfft.hh PATH_SUFFIXES kissfft REQUIRED)

target_sources(eigenwatch_core PRIVATE framing.cpp window_features.cpp)
target_include_directories(eigenwatch_core SYSTEM PRIVATE ${EIGENWATCH_KISSFFT_INCLUDE})
