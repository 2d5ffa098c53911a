#include "verify/files/npy/npy.hpp"

#include <array>

#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/support/dumps.hpp"
#include "verify/numbers/seeded.hpp"
#include "verify/numbers/value.hpp"

namespace halfcheck::verify {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using tests::contents_of;
using tests::npy_bytes;

const std::string folder = "tests/data/npy/";  // written by NumPy; see write.py there

Tensor from_bytes(const std::string& bytes) {
  std::istringstream stream(bytes);
  return read_tensor(stream);
}

template <class Read>
std::string message_of(Read read) {
  try {
    read();
  } catch (const NpyError& error) {
    return error.what();
  }
  return "(accepted)";
}

std::string refusal_of_file(const std::string& path) {
  return message_of([&] { read_tensor(path); });
}
std::string refusal_of(const std::string& bytes) {
  return message_of([&] { from_bytes(bytes); });
}

std::string header(const std::string& shape, const std::string& descr = "<f2", const std::string& fortran = "False") {
  return "{'descr': '" + descr + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
}

void expect_counting(const Tensor& array, Type type) {
  EXPECT_EQ(array.type(), type);
  EXPECT_THAT(array.shape(), ElementsAre(2, 3, 4));
  ASSERT_EQ(array.size(), 24U);
  for (int i = 0; i < 24; ++i) EXPECT_EQ(to_double(type, array.bits(i)), i);
}

TEST(Npy, ReadsEachTypeInEitherByteOrderAndEitherLayout) {
  for (const auto& [code, type] :
       {std::pair{"f2", F16::type}, {"f4", F32::type}, {"f8", F64::type}, {"i4", I32::type}, {"i8", I64::type}}) {
    SCOPED_TRACE(code);
    expect_counting(read_tensor(folder + code + "_little.npy"), type);
    expect_counting(read_tensor(folder + code + "_big_fortran.npy"), type);
  }
}

TEST(Npy, ReadsVersionsTwoAndThree) {
  expect_counting(read_tensor(folder + "f2_version2.npy"), F16::type);
  expect_counting(read_tensor(folder + "f2_version3.npy"), F16::type);
}

TEST(Npy, ReadsAScalarAndAnEmptyArray) {
  const Tensor scalar = read_tensor(folder + "scalar.npy");
  EXPECT_THAT(scalar.shape(), ElementsAre());
  ASSERT_EQ(scalar.size(), 1U);
  EXPECT_EQ(scalar.bits(0), 0x3e00U);
  const Tensor empty = read_tensor(folder + "empty.npy");
  EXPECT_THAT(empty.shape(), ElementsAre(0, 5));
  EXPECT_EQ(empty.size(), 0U);
}

TEST(Npy, ReadsHeadersAsOtherWritersSpellThem) {
  for (const char* text : {R"({"shape":(1,2),"fortran_order":False,"descr":"<f2"})",
                           "{'descr': '<f2', 'fortran_order': True, 'shape': (1L, 2L), }   \n"}) {
    const Tensor array = from_bytes(npy_bytes(text, "\x01\x3c\x02\x40"));
    EXPECT_THAT(array.shape(), ElementsAre(1, 2));
    EXPECT_EQ(array.bits(1), 0x4002U);
  }
}

TEST(Npy, ReadsTwoRawBytesAsUint16) {
  for (const char* descr : {"<V2", "|V2"}) {
    const Tensor array = from_bytes(npy_bytes(header("(1,)", descr), "\x80\x3f"));
    EXPECT_EQ(array.type(), U16::type);
    EXPECT_EQ(array.bits(0), 0x3f80U);
  }
  EXPECT_THAT(refusal_of(npy_bytes(header("(1,)", "|V3"), "abc")), HasSubstr("element type '|V3'"));
}

TEST(Npy, WritesWhatNumPyWrites) {
  for (const char* name : {"f2_little.npy", "f8_little.npy", "i4_little.npy", "scalar.npy", "empty.npy"}) {
    EXPECT_EQ(npy_text(read_tensor(folder + name)), contents_of(folder + name));
  }
  for (const Type type : all_types()) {
    Tensor tensor(type, 3);
    tensor.set_bits(2, 1);
    const Tensor again = from_bytes(npy_text(tensor));
    EXPECT_EQ(again.type(), type == BF16::type ? U16::type : (type.is_small_float() ? U8::type : type));
    EXPECT_EQ(again.bits(2), 1U);
  }
}

TEST(Npy, ReordersALargeFortranArray) {
  constexpr std::size_t count = std::size_t{37} * 53 * 41;
  std::vector<std::uint32_t> words(count);
  for (std::uint32_t i = 0; i < count; ++i) words[i / (53 * 41) + i / 41 % 53 * 37 + i % 41 * 37 * 53] = i;
  const Tensor array = from_bytes(
      npy_bytes(header("(37, 1, 53, 41)", "=u4", "True"), {reinterpret_cast<const char*>(words.data()), 4 * count}));
  for (std::size_t i = 0; i < count; ++i) ASSERT_EQ(array.bits(i), i);
}

TEST(Npy, ReadsAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const std::string bytes = contents_of(folder + "f4_big_fortran.npy");
  ASSERT_EQ(write(ends[1], bytes.data(), bytes.size()), std::ssize(bytes));
  close(ends[1]);
  expect_counting(read_tensor("/dev/fd/" + std::to_string(ends[0])), F32::type);
  close(ends[0]);
}

TEST(Npy, NamesTheFileAndTheCauseOfARefusal) {
  for (const auto& [name, cause] : {std::pair{"object.npy", "it holds an object array"},
                                    {"structured.npy", "it holds a structured array"},
                                    {"complex.npy", "its element type '<c8' is not"},
                                    {"text.npy", "its element type '<U4' is not"},
                                    {"write.py", "it is not a .npy, .npz or safetensors file"},
                                    {"absent.npy", "it cannot be opened: No such file"},
                                    {".", "it is a directory"}}) {
    EXPECT_THAT(refusal_of_file(folder + name), StartsWith(folder + name + ": " + cause));
  }
}

TEST(Npy, RefusesEveryTruncationAndAnyExcess) {
  const std::string bytes = contents_of(folder + "f2_version2.npy");
  EXPECT_EQ(refusal_of(""), "it is empty");
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_THAT(refusal_of(bytes.substr(0, size)), StartsWith("it is truncated")) << size;
  }
  EXPECT_THAT(refusal_of(bytes + bytes), StartsWith("it holds more than one array's data"));
}

// An attempt to allocate any of these would throw something other than NpyError.
TEST(Npy, RefusesAHeaderThatClaimsMoreThanTheFileHolds) {
  EXPECT_EQ(refusal_of(npy_bytes(header("(1000000000, 1000000000)"), "ab")),
            "it is truncated: shape (1000000000, 1000000000) takes 2000000000000000000 bytes of data, and it holds 2");
  for (const char* shape : {"(4294967296, 4294967296)", "(9223372036854775809,)", "(99999999999999999999,)",
                            "(0, 4294967296, 4294967296)"}) {
    EXPECT_THAT(refusal_of(npy_bytes(header(shape), "ab")), HasSubstr("too large for any file")) << shape;
  }
  std::string bytes = contents_of(folder + "f2_version2.npy");
  EXPECT_THAT(refusal_of(bytes.replace(8, 4, "\xff\xff\xff\xff")), HasSubstr("its header takes 4294967295 bytes"));
}

TEST(Npy, RefusesAMalformedHeader) {
  for (const auto& [text, cause] : {std::pair<std::string, const char*>{header("(-1,)"), "expected a dimension at -1"},
                                    {header("(1,)", "<f2", "0"), "expected True or False"},
                                    {header("(1,)") + "x", "expected nothing more"},
                                    {"{'descr': '<f2', 'shape': (1,)}", "lacks 'fortran_order'"},
                                    {"{'descr': '<f2', 'descr': '<f4'}", "repeated key 'descr'"},
                                    {"{'descr", "a closing quote"}}) {
    EXPECT_THAT(refusal_of(npy_bytes(text, "ab")), HasSubstr(cause));
  }
  std::string bytes = contents_of(folder + "scalar.npy");
  EXPECT_THAT(refusal_of(bytes.replace(6, 1, "\x04")), HasSubstr("version is 4.0"));
}

// Under the sanitizers this also finds any stray read.
TEST(Npy, AMutatedFileIsRefusedOrAgreesWithItsShape) {
  const std::array seeds{contents_of(folder + "f2_version3.npy"), contents_of(folder + "i4_big_fortran.npy"),
                         contents_of(folder + "empty.npy")};
  constexpr std::string_view letters = "0123456789(),'<>fiL {}:";
  constexpr int mutants = 20000;
  Draws draws(1);
  int accepted = 0;
  for (int n = 0; n < mutants; ++n) {
    std::string bytes = seeds.at(n % seeds.size());
    for (std::uint64_t edits = 1 + draws.below(3); edits != 0; --edits) {
      const std::size_t at = draws.below(80);
      const char letter = draws.below(4) == 0 ? static_cast<char>(draws.next()) : letters[draws.below(letters.size())];
      // An insertion takes a space from the padding, so that the header keeps its length.
      draws.below(2) == 0 ? bytes.replace(at, 1, 1, letter) : bytes.insert(at, 1, letter).erase(120, 1);
    }
    const std::string message = message_of([&] {
      const Tensor array = from_bytes(bytes);
      std::size_t count = 1;
      for (const std::size_t extent : array.shape()) count *= extent;
      EXPECT_EQ(array.size(), count);
      EXPECT_LT(array.size_in_bytes(), bytes.size());
      ++accepted;
    });
    ASSERT_THAT(message, testing::AnyOf(StartsWith("it"), "(accepted)"));
  }
  EXPECT_GT(accepted, 100);
  EXPECT_LT(accepted, mutants / 2);
}

}  // namespace
}  // namespace halfcheck::verify
