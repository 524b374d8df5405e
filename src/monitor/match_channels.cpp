#include "monitor/match_channels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "eigenwatch/result.hpp"

namespace eigenwatch {
namespace {

Error missing_channels(std::vector<std::string_view> missing) {
  constexpr std::size_t most_listed = 8;
  const std::size_t count = missing.size();
  missing.resize(std::min(count, most_listed));
  return {Status::wrong_channels,
          fmt::format("the model needs channels that are not here: \"{}\"{}",
                      fmt::join(missing, "\", \""),
                      count > most_listed ? fmt::format(" and {} more", count - most_listed) : "")};
}

}  // namespace

Stream match_channels(const ChannelNames& model, const Stream& stream) {
  const ChannelNames given = stream.channel_names();
  if (given.names == model.names) return stream;

  std::unordered_map<std::string_view, Index> positions;
  for (Index c = 0; c < stream.channels(); ++c) positions.emplace(given.names[c], c);
  std::vector<Index> order;
  std::vector<std::string_view> missing;
  for (const std::string& name : model.names) {
    const auto found = positions.find(name);
    if (found == positions.end()) {
      missing.emplace_back(name);
    } else {
      order.push_back(found->second);
    }
  }

  // Column numbers identify channels only between inputs of the same width.
  const bool by_header = model.from_header && given.from_header;
  const bool by_number = !model.from_header && !given.from_header && missing.empty() &&
                         given.before_selection == model.before_selection;
  if (!by_header && !by_number) {
    if (stream.channels() == std::ssize(model.names)) return stream;
    throw Error(Status::wrong_channels,
                fmt::format("the model has {} channels and this stream has {}, and without a "
                            "header on both sides they cannot be matched by name",
                            model.names.size(), stream.channels()));
  }
  if (!missing.empty()) throw missing_channels(std::move(missing));
  if (stream.memory() == Memory::device) {
    throw Error(Status::wrong_channels,
                "rows in device memory must hold the model's channels, in its order");
  }
  return stream.select(std::move(order));
}

}  // namespace eigenwatch
