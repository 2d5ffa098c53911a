#include <sstream>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/dumps.hpp"
#include "verify/files/npy/npy.hpp"

// Archives as NumPy writes them are in tests/python/test_files.py.
namespace halfcheck::verify {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Tensor from_archive(const std::string& bytes, const std::optional<std::string>& key = {}) {
  std::istringstream stream(bytes);
  return read_tensor(stream, key);
}

std::string archive_refusal(const std::string& bytes, const std::optional<std::string>& key = {}) {
  try {
    from_archive(bytes, key);
  } catch (const NpyError& error) {
    return error.what();
  }
  return "(accepted)";
}

std::string entry(const std::string& key, const std::string& offsets, const std::string& dtype = "F16",
                  const std::string& shape = "1") {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{}]}})", key, dtype, shape, offsets);
}

std::string safetensors(const std::string& entries, const std::string& data, std::size_t padded = 0) {
  const std::string header = fmt::format("{:{}}", "{" + entries + "}", std::max<std::size_t>(padded, 1));
  std::string length;
  for (int shift = 0; shift < 64; shift += 8) length += static_cast<char>(header.size() >> shift);
  return length + header + data;
}

TEST(Safetensors, ReadsEachType) {
  for (const auto& [dtype, type] : {std::pair{"BF16", BF16::type},
                                    {"F16", F16::type},
                                    {"F32", F32::type},
                                    {"F64", F64::type},
                                    {"I8", I8::type},
                                    {"I32", I32::type},
                                    {"I64", I64::type},
                                    {"U16", U16::type},
                                    {"BOOL", Bool::type}}) {
    const std::string data = std::string("\1\2\3\4\5\6\7\10").substr(0, type.bytes());
    const Tensor tensor = from_archive(safetensors(entry("x", fmt::format("0,{}", data.size()), dtype, ""), data));
    EXPECT_EQ(tensor.type(), type) << dtype;
    EXPECT_THAT(tensor.shape(), ElementsAre());
    EXPECT_EQ(tensor.bits(0), 0x0807060504030201 & type.mask());
  }
}

TEST(Safetensors, ReadsOneTensorWhateverTheOthersAre) {
  for (const std::string metadata : {R"({"format":"pt"})", "null"}) {
    const std::string bytes =
        safetensors(R"("__metadata__":)" + metadata + "," + entry("b", "1,5", "F16", "1,2") + "," +
                        entry("none", "1,1", "F32", "0,3") + "," + entry("a", "0,1", "F8_E3M4"),
                    "\1\2\3\4\5");
    EXPECT_THAT(from_archive(bytes, "b").shape(), ElementsAre(1, 2));
    EXPECT_EQ(from_archive(bytes, "b").bits(1), 0x0504U);
    EXPECT_THAT(from_archive(bytes, "none").shape(), ElementsAre(0, 3));
    EXPECT_THAT(archive_refusal(bytes, "a"), HasSubstr("element type 'F8_E3M4'"));
    EXPECT_EQ(archive_refusal(bytes, "c"), "it has no key 'c'; it has 'a', 'none', 'b'");
  }
}

TEST(Safetensors, IsNotMistakenForAPickleOrAZipArchive) {
  for (const std::size_t length : {0x0280, 0x4b50}) {
    EXPECT_EQ(archive_refusal(safetensors(entry("x", "0,2"), "ab", length)), "(accepted)");
  }
}

TEST(Safetensors, NamesTheCauseOfARefusal) {
  const std::string first = entry("x", "0,2") + ",";
  for (const auto& [entries, cause] :
       {std::pair<std::string, const char*>{"", "holds no arrays"},
        {first + entry("x", "2,4"), "the key 'x' twice"},
        {first + entry("y", "1,4"), "overlap or leave a gap: 'y'"},
        {first + entry("y", "3,4"), "overlap or leave a gap: 'y'"},
        {first + entry("y", "2,6") + "," + entry("z", "6,4"), "overlap or leave a gap: 'z'"},
        {first + entry("y", "2,6"), "it is truncated"},
        {entry("x", "0,2"), "bytes after its tensors"},
        {entry("x", "0,4"), "offsets span 4 bytes, and shape (1,) of F16 takes 2"},
        {entry("x", "0,4", "F16", "9223372036854775810"), "too large for any file"},
        {entry("x", "0,4", "F16", "-2"), "'x' needs a dtype"},
        {entry("x", "0,4", "F16", "2.5"), "'x' needs a dtype"},
        {entry("x", "4"), "'x' needs a dtype"},
        {R"("x\n":1)", R"('x\x0a' needs a dtype)"},
        {R"("x":{"dtype":"F16","dtype":"BF16"})", "a field twice"},
        {R"("x":{"shape":[[2]]})", "nested wrongly"},
        {first, "not JSON"}}) {
    EXPECT_THAT(archive_refusal(safetensors(entries, "abcd"), "x"), HasSubstr(cause));
  }
  EXPECT_THAT(archive_refusal(safetensors("", "").replace(3, 1, "\2")), HasSubstr("the limit is 16 MiB"));
}

TEST(Safetensors, ListsAFewOfManyKeysAndTheNearest) {
  std::string entries = entry("weight", "0,2");
  for (int i = 0; i < 20000; ++i) entries += "," + entry(std::to_string(i), "0,0", "F16", "0");
  EXPECT_THAT(archive_refusal(safetensors(entries, "ab"), "wieght"),
              HasSubstr("'7' and 19,993 more; nearest: 'weight'"));
}

TEST(Archive, EveryTruncationIsRefused) {
  for (const std::string& bytes :
       {tests::contents_of("tests/data/npy/archive.npz"), safetensors(entry("x", "0,2"), "ab")}) {
    for (std::size_t size = 9; size < bytes.size(); ++size) {
      EXPECT_THAT(archive_refusal(bytes.substr(0, size)), HasSubstr("it is truncated")) << size;
    }
  }
}

TEST(Archive, NoFlippedBitOfAnNpzChangesItsArray) {
  const std::string whole = tests::contents_of("tests/data/npy/archive.npz");
  const Tensor array = from_archive(whole);
  EXPECT_EQ(array, read_tensor("tests/data/npy/i8_little.npy"));
  for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string bytes = whole;
    bytes[bit / 8] ^= static_cast<char>(1 << bit % 8);
    EXPECT_TRUE(archive_refusal(bytes) != "(accepted)" || from_archive(bytes) == array) << bit;
  }
}

TEST(Archive, TheLongestPathThatExistsIsTheFile) {
  const tests::DumpFolder folder;
  const std::string name = folder.write("a:b", safetensors(entry("c:d", "0,1", "U8"), "\1")) + ":c:d";
  EXPECT_EQ(read_tensor(name).bits(0), 1U);
  folder.write("a:b:c", safetensors(entry("d", "0,1", "U8"), "\2"));
  EXPECT_EQ(read_tensor(name).bits(0), 2U);
  folder.write("a:b:c:d", safetensors(entry("e", "0,1", "U8"), "\3"));
  EXPECT_EQ(read_tensor(name).bits(0), 3U);
}

}  // namespace
}  // namespace halfcheck::verify
