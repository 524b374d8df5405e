#include "core/cancellation.hpp"

#include <utility>

#include "eigenwatch/result.hpp"

namespace eigenwatch {
namespace {

thread_local CancellationFlag current = nullptr;

}  // namespace

CancellationFlag current_cancellation() { return current; }

bool is_cancelled() { return current != nullptr && *current; }

void throw_if_cancelled() {
  if (is_cancelled()) throw Error(Status::cancelled, "the work was cancelled");
}

CancellationScope::CancellationScope(CancellationFlag flag)
    : previous_(std::exchange(current, flag)) {}

CancellationScope::~CancellationScope() { current = previous_; }

}  // namespace eigenwatch
