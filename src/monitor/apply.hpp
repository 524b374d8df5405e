// Applies what was learnt to new rows whose channels are already in the model's order.
#pragma once

#include <functional>
#include <variant>

#include "backend/backend.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// `model_of(s)` is the model of stream s.
Results<Scores> score_streams(Backend& backend, std::span<const Stream> streams,
                              const std::function<const Model&(Index)>& model_of);

struct SourcesUnder {
  FactorRule rule;
};
struct ResidualsUnder {
  FactorRule rule;
};

/// From each row to another.
using Mapping = std::variant<Projection, SourcesUnder, ResidualsUnder>;

/// To the leading principal components, or the sources.
Mapping transform_of(const Model& model);
Mapping transform_of(const Factors& factors);

Results<Matrix> map_streams(Backend& backend, std::span<const Stream> streams,
                            const std::function<Mapping(Index)>& mapping_of);

}  // namespace eigenwatch
