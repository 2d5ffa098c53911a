#include <algorithm>
#include <cstdint>
#include <streambuf>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <boost/beast/zlib/inflate_stream.hpp>
#include <boost/crc.hpp>

#include "verify/files/npy/archive.hpp"
#include "verify/files/npy/array.hpp"

namespace halfcheck::verify {
namespace {

namespace zlib = boost::beast::zlib;

// The fixed parts of a zip archive's records.
constexpr std::size_t local_header_bytes = 30;
constexpr std::size_t entry_bytes = 46;
constexpr std::size_t end_bytes = 22;
constexpr std::size_t end64_bytes = 56;
constexpr std::size_t locator_bytes = 20;

constexpr std::size_t stored = 0;
constexpr std::size_t deflated = 8;

struct ZipEntry {
  std::string name;
  bool is_encrypted = false;
  std::size_t method = stored;
  std::size_t crc = 0;
  std::size_t packed_size = 0;
  std::size_t size = 0;
  std::size_t offset = 0;
  std::size_t room = 0;  ///< From its offset to whatever comes next.
};

void require(bool is_sound, std::string_view fault) {
  if (!is_sound) throw NpyError(fmt::format("it is a damaged zip archive: {}", fault));
}

std::string_view take(std::string_view& rest, std::size_t bytes) {
  require(bytes <= rest.size(), "a record of its directory is cut short");
  return std::exchange(rest, rest.substr(bytes)).substr(0, bytes);
}

std::size_t number_at(std::string_view record, std::size_t offset, std::size_t bytes) {
  return little_endian(record.substr(offset, bytes));
}

std::string read_at(std::istream& file, std::size_t offset, std::size_t bytes) {
  file.clear();
  return read_part(file.seekg(static_cast<std::streamoff>(offset)), bytes, "zip record");
}

/// The directory's offset and size.
std::pair<std::size_t, std::size_t> find_directory(std::istream& file, std::size_t size) {
  const std::size_t tail_size = std::min(size, end_bytes + UINT16_MAX);  // a comment may follow the end record
  const std::string tail = read_at(file, size - tail_size, tail_size);
  const std::size_t at = tail.rfind("PK\5\6", tail_size - std::min(tail_size, end_bytes));
  if (at == std::string::npos || tail_size < end_bytes || at + end_bytes + number_at(tail, at + 20, 2) != tail_size) {
    throw NpyError("it is truncated, or has bytes added: it is a zip archive that does not end with its directory");
  }
  std::size_t end = size - tail_size + at;
  std::size_t offset = number_at(tail, at + 16, 4);
  std::size_t bytes = number_at(tail, at + 12, 4);
  if (end >= end64_bytes + locator_bytes && read_at(file, end - locator_bytes, 4) == "PK\6\7") {
    end -= end64_bytes + locator_bytes;
    const std::string record = read_at(file, end, end64_bytes);
    require(record.starts_with("PK\6\6"), "its zip64 record is missing");
    offset = number_at(record, 48, 8);
    bytes = number_at(record, 40, 8);
  }
  require(bytes <= end && offset == end - bytes, "its directory is not where it claims to be");
  require_within(bytes, most_index_bytes, "directory");
  return {offset, bytes};
}

ZipEntry take_entry(std::string_view& rest) {
  const std::string_view record = take(rest, entry_bytes);
  require(record.starts_with("PK\1\2"), "its directory holds something other than entries");
  ZipEntry entry{.name = std::string(take(rest, number_at(record, 28, 2))),
                 .is_encrypted = (number_at(record, 8, 2) & 1) != 0,
                 .method = number_at(record, 10, 2),
                 .crc = number_at(record, 16, 4),
                 .packed_size = number_at(record, 20, 4),
                 .size = number_at(record, 24, 4),
                 .offset = number_at(record, 42, 4)};
  for (std::string_view extras = take(rest, number_at(record, 30, 2)); extras.size() >= 4;) {
    const bool is_zip64 = little_endian(take(extras, 2)) == 1;
    std::string_view extra = take(extras, little_endian(take(extras, 2)));
    for (std::size_t* field : {&entry.size, &entry.packed_size, &entry.offset}) {
      if (is_zip64 && *field == UINT32_MAX) *field = little_endian(take(extra, 8));
    }
  }
  take(rest, number_at(record, 32, 2));
  return entry;
}

std::vector<ZipEntry> read_directory(std::istream& file, std::size_t size) {
  const auto [offset, bytes] = find_directory(file, size);
  const std::string directory = read_at(file, offset, bytes);
  std::vector<ZipEntry> entries;
  for (std::string_view rest = directory; !rest.empty();) entries.push_back(take_entry(rest));
  std::ranges::sort(entries, {}, &ZipEntry::offset);
  std::size_t next = offset;
  for (auto entry = entries.rbegin(); entry != entries.rend(); next = entry++->offset) {
    entry->room = next - entry->offset;
    require(entry->offset < next && entry->packed_size < entry->room, "its members overlap, or lie outside it");
  }
  return entries;
}

std::size_t find_data(std::istream& file, const ZipEntry& entry) {
  const std::string header = read_at(file, entry.offset, local_header_bytes);
  const std::string name = read_up_to(file, number_at(header, 26, 2));
  require(header.starts_with("PK\3\4") && name == entry.name, "a member is not where its directory says");
  const std::size_t bytes = header.size() + name.size() + number_at(header, 28, 2);
  require(bytes <= entry.room - entry.packed_size, "its members overlap, or lie outside it");
  return entry.offset + bytes;
}

/// A member's contents. The last block is given only if the CRC is right.
class Member : public std::streambuf {
 public:
  Member(std::istream& file, const ZipEntry& entry) : file_(&file), entry_(&entry), start_(find_data(file, entry)) {
    if (entry.is_encrypted) throw NpyError("it is encrypted; unzip it first");
    if (entry.method != stored && entry.method != deflated) {
      throw NpyError(fmt::format("its compression method is {}, not deflate; unzip it first", entry.method));
    }
    require(entry.method == deflated || entry.size == entry.packed_size, "a member has two different sizes");
  }

  /// The size of what is compressed is only a claim.
  std::optional<std::size_t> bytes_left() const {
    if (entry_->method == deflated) return std::nullopt;
    return entry_->size - given_ + (egptr() - gptr());
  }

 protected:
  int_type underflow() override {
    const std::size_t bytes = std::min(block_bytes, entry_->size - given_);
    if (bytes == 0) return traits_type::eof();
    block_ = entry_->method == deflated ? inflate(bytes) : read_at(*file_, start_ + given_, bytes);
    given_ += bytes;
    crc_.process_bytes(block_.data(), bytes);
    require(given_ < entry_->size || crc_.checksum() == entry_->crc, "the array fails its CRC check");
    setg(block_.data(), block_.data(), block_.data() + bytes);
    return traits_type::to_int_type(block_.front());
  }

 private:
  static constexpr std::size_t block_bytes = 65536;
  // Beast may step back before its input, and needs to look past the last code. Zip records lie on both sides.
  static constexpr std::size_t margin = 4;

  std::string inflate(std::size_t bytes) {
    std::string output(bytes, '\0');
    buffers_.next_out = output.data();
    buffers_.avail_out = bytes;
    while (buffers_.avail_out != 0) {
      buffers_.avail_in = std::min(block_bytes, entry_->packed_size + margin - buffers_.total_in);
      const std::string input = read_at(*file_, start_ + buffers_.total_in - margin, margin + buffers_.avail_in);
      buffers_.next_in = input.data() + margin;
      boost::beast::error_code error;
      inflater_.write(buffers_, zlib::Flush::sync, error);
      require(!error || (error == zlib::error::end_of_stream && buffers_.avail_out == 0),
              "the array's compressed data is invalid, or ends early");
    }
    return output;
  }

  std::istream* file_;
  const ZipEntry* entry_;
  std::size_t start_;
  std::size_t given_ = 0;
  std::string block_;
  boost::crc_32_type crc_;
  zlib::inflate_stream inflater_;
  zlib::z_params buffers_{};
};

}  // namespace

Tensor read_npz(std::istream& file, std::size_t size, const std::optional<std::string>& key) {
  constexpr std::string_view suffix = ".npy";
  std::vector<ZipEntry> entries = read_directory(file, size);
  if (std::ranges::any_of(entries, [](const ZipEntry& entry) { return entry.name.ends_with("/data.pkl"); })) {
    throw NpyError(
        "it is a torch.save archive, which is pickled Python; save with safetensors.torch.save_file instead");
  }
  std::erase_if(entries, [&](const ZipEntry& entry) { return !entry.name.ends_with(suffix); });
  std::vector<std::string> keys(entries.size());
  std::ranges::transform(entries, keys.begin(), [&](const ZipEntry& entry) {
    return entry.name.substr(0, entry.name.size() - suffix.size());
  });

  Member member(file, entries[choose_key(keys, key)]);
  std::istream stream(&member);
  stream.exceptions(std::ios::badbit);  // or the stream would swallow the member's errors
  if (read_up_to(stream, npy_magic.size()) != npy_magic) throw NpyError("its member is not a .npy file");
  const NpyHeader header = read_header(stream);
  return read_data(stream, header, member.bytes_left());
}

}  // namespace halfcheck::verify
