// Lets the results of many short streams share huge pages.
#pragma once

#include "eigenwatch/array.hpp"

namespace eigenwatch {

/// While one lives, this thread's middle-sized arrays are cut from shared huge pages: faulting in
/// their own small pages would cost as much as scoring. An array keeps its whole page alive, so use
/// this only for arrays that tend to be freed together.
class SharedPages {
 public:
  SharedPages();
  ~SharedPages();
  SharedPages(const SharedPages&) = delete;
  SharedPages& operator=(const SharedPages&) = delete;
};

}  // namespace eigenwatch
