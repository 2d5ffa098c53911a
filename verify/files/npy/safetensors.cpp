#include <algorithm>
#include <bit>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "verify/files/npy/archive.hpp"
#include "verify/files/npy/array.hpp"

namespace halfcheck::verify {
namespace {

using Json = nlohmann::json;
using Event = Json::parse_event_t;

constexpr std::size_t length_bytes = 8;
constexpr std::string_view metadata = "__metadata__";

struct Entry {
  std::string key;
  std::string dtype;
  Extents shape;
  std::size_t begin = 0;
  std::size_t end = 0;
};

bool are_sizes(const Json& list) { return list.is_array() && std::ranges::all_of(list, &Json::is_number_unsigned); }

Entry entry_of(const std::string& key, Json fields) {
  if (fields.is_object() && fields["dtype"].is_string() && are_sizes(fields["shape"])) {
    const Json& offsets = fields["data_offsets"];
    if (are_sizes(offsets) && offsets.size() == 2) {
      return {key, fields["dtype"].get<std::string>(), fields["shape"].get<Extents>(), offsets[0].get<std::size_t>(),
              offsets[1].get<std::size_t>()};
    }
  }
  throw NpyError(
      fmt::format("its header is malformed: {} needs a dtype, a shape and two data_offsets", quoted_key(key)));
}

/// The parser would let a repeated key replace the first. It also searches an object after each object within it, so
/// entries are taken out as they end.
std::vector<Entry> parse_entries(const std::string& header) {
  std::vector<Entry> entries;
  std::string key;
  std::set<std::string> fields;
  const auto take = [&](int depth, Event event, Json& value) {
    if ((event == Event::object_start && depth > 1) || (event == Event::array_start && depth != 2)) {
      throw NpyError(fmt::format("its header is malformed: {} is nested wrongly", quoted_key(key)));
    }
    if (event == Event::key && depth == 1) {
      key = value.get<std::string>();
      fields.clear();
    } else if (event == Event::key && key != metadata && !fields.insert(value.get<std::string>()).second) {
      throw NpyError(fmt::format("its header is malformed: {} has a field twice", quoted_key(key)));
    }
    if (depth != 1 || (event != Event::object_end && event != Event::value)) return true;
    if (key != metadata) entries.push_back(entry_of(key, std::move(value)));
    return false;
  };
  if (Json::parse(header, take, false).is_discarded()) throw NpyError("its header is malformed: it is not JSON");
  return entries;
}

/// The format lets no byte be shared or left over.
void require_tiling(const std::vector<Entry>& entries, std::size_t held) {
  std::size_t end = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != end || entry.end < entry.begin) {
      throw NpyError(fmt::format("its offsets overlap or leave a gap: {} lies from {} to {}, and should begin at {}",
                                 quoted_key(entry.key), entry.begin, entry.end, end));
    }
    end = entry.end;
  }
  if (end == held) return;
  throw NpyError(fmt::format("{}: its tensors take {} bytes, and it holds {}",
                             held < end ? "it is truncated" : "it has bytes after its tensors", end, held));
}

Type type_named(const std::string& dtype) {
  if (dtype == "BF16") return BF16::type;
  if (dtype == "F8_E4M3") return E4M3::type;
  if (dtype == "F8_E5M2") return E5M2::type;
  if (dtype == "F8_E8M0") return E8M0::type;
  if (dtype == "BOOL") return Bool::type;
  for (const Type type : {F16::type, F32::type, F64::type, I8::type, I16::type, I32::type, I64::type, U8::type,
                          U16::type, U32::type, U64::type}) {
    if (dtype == fmt::format("{}{}", std::string_view("FIU").at(static_cast<std::size_t>(type.kind)), type.bits))
      return type;
  }
  throw NpyError(fmt::format("its element type {} is not F16, BF16, F32, F64 or an integer type", quoted_key(dtype)));
}

}  // namespace

Tensor read_safetensors(std::istream& file, std::size_t size, const std::optional<std::string>& key) {
  const std::size_t length = little_endian(read_part(file, length_bytes, "header length"));
  require_within(length, most_index_bytes, "header");
  std::vector<Entry> entries = parse_entries(read_part(file, length, "header"));
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
  std::vector<std::string> keys(entries.size());
  std::ranges::transform(entries, keys.begin(), &Entry::key);
  const Entry& entry = entries[choose_key(keys, key)];
  require_tiling(entries, size - length_bytes - length);

  NpyHeader header{
      .type = type_named(entry.dtype), .swapped = std::endian::native != std::endian::little, .shape = entry.shape};
  header.count = count_of(header);
  const std::size_t bytes = header.count * header.type.bytes();
  if (bytes != entry.end - entry.begin) {
    throw NpyError(fmt::format("its offsets span {} bytes, and shape {} of {} takes {}", entry.end - entry.begin,
                               shape_text(entry.shape), entry.dtype, bytes));
  }
  return read_data(file.seekg(static_cast<std::streamoff>(entry.begin), std::ios::cur), header, bytes);
}

}  // namespace halfcheck::verify
