#include "verify/compilers/portability/scan.hpp"

#include <cstdlib>
#include <map>
#include <unordered_map>
#include "verify/system/wording.hpp"

namespace halfcheck::verify::portability {
namespace {

/// Empty if `name` is not private to CUDA's headers.
std::string public_replacement(std::string_view name) {
  if (is_among(name, {"__HALF_TO_US", "__HALF_TO_CUS"})) return "use __half_raw(h).x";
  if (is_among(name, {"__BFLOAT16_TO_US", "__BFLOAT16_TO_CUS"})) return "use __nv_bfloat16_raw(h).x";
  if (is_among(name, {"__HALF2_TO_UI", "__HALF2_TO_CUI", "__BFLOAT162_TO_UI", "__BFLOAT162_TO_CUI"}))
    return "memcpy the pair to or from a uint32_t";
  if (!name.starts_with("__internal_")) return "";
  if (mentions(name, {"half2float", "halfraw_to_float"}))
    return "use __half_raw raw; raw.x = bits; __half2float(__half(raw))";
  if (mentions(name, {"float2half"})) return "use __half_raw(__float2half_rn(value)).x";
  if (mentions(name, {"float2_to_half2"})) return "use __floats2half2_rn(low, high)";
  if (mentions(name, {"bfloat162float", "bf16raw_to_float"}))
    return "use __nv_bfloat16_raw raw; raw.x = bits; __bfloat162float(__nv_bfloat16(raw))";
  if (mentions(name, {"float2bfloat16"})) return "use __nv_bfloat16_raw(__float2bfloat16_rn(value)).x";
  if (const std::size_t at = name.find("device_h"); at != std::string_view::npos)
    return std::string("use __").append(name.substr(at + 7));
  if (mentions(name, {"half", "float", "double", "bf16", "fp8", "u16x2", "sin_cos_kernel", "trig_reduction"}))
    return "use the documented intrinsic that it serves, or compute in float and convert";
  return "";
}

/// The value of a number as its suffix types it; 0 for a user-defined literal, whose meaning is unknown.
double value_of(std::string text) {
  std::erase(text, '\'');
  if (mentions(text, {"_"})) return 0;
  if (text.starts_with("0b") || text.starts_with("0B"))
    return static_cast<double>(std::strtoull(text.c_str() + 2, nullptr, 2));
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  if (text.find_first_of(is_hex ? ".pP" : ".eE") == std::string::npos)
    return static_cast<double>(std::strtoull(text.c_str(), nullptr, 0));
  const bool is_float = text.ends_with('f') || text.ends_with('F');
  return is_float ? std::strtof(text.c_str(), nullptr) : std::strtod(text.c_str(), nullptr);
}

/// The midpoint of 65504 and 2^16, which ties to infinity.
constexpr double first_overflow = 65520;

class Scanner {
 public:
  explicit Scanner(const std::vector<Token>& tokens)
      : tokens_(&tokens), ends_(tokens.size()), is_declarator_(tokens.size()) {
    for (std::size_t at = tokens.size(); at-- > 0;) {
      std::size_t end = is_among(text(at), {";", ",", ")", "]", "}"}) ? at : end_of_item(at + 1);
      if (is_among(text(at), {"(", "[", "{"})) {
        while (text(end) == ",") end = end_of_item(end + 1);
        if (text(end) != ";") end = end_of_item(end + 1);
      }
      ends_[at] = end;
    }
  }

  std::vector<Finding> run() {
    for (std::size_t at = 0; at < tokens_->size(); ++at) {
      if (is_name(at)) {
        follow_alias(at);
        check_private(at);
        check_limits(at);
        check_initialiser(at);
      } else if (is_kind(at, Token::Kind::unclosed)) {
        report(at, std::string("this ").append(text(at)) + " is never closed, so the rest was not scanned", "");
      } else {
        follow_scope(text(at));
      }
    }
    std::vector<Finding> in_order;
    in_order.reserve(findings_.size());
    for (const auto& [at, finding] : findings_) in_order.push_back(finding);
    return in_order;
  }

 private:
  enum class Meaning : char { other, half_type, half_variable };
  struct Declared {
    std::string_view name;
    int depth;
  };

  // An index before the first token wraps round, so these need no care at either end.
  std::string_view text(std::size_t at) const {
    return at < tokens_->size() ? std::string_view((*tokens_)[at].text) : ";";
  }
  bool is_kind(std::size_t at, Token::Kind kind) const { return at < tokens_->size() && (*tokens_)[at].kind == kind; }
  bool is_name(std::size_t at) const { return is_kind(at, Token::Kind::name); }
  bool is_qualified(std::size_t at) const { return text(at - 1) == "::" && is_name(at - 2); }

  /// `Eigen::half` and `point.x` are not the names that this file declared.
  Meaning meaning(std::size_t at) const {
    if (!is_name(at) || is_qualified(at) || text(at - 1) == "." || (text(at - 1) == ">" && text(at - 2) == "-"))
      return Meaning::other;
    if (const auto found = meanings_.find(text(at)); found != meanings_.end() && !found->second.empty())
      return found->second.back();
    const bool is_half = is_among(text(at), {"__half", "half", "__nv_half", "nv_half", "__half2", "half2", "_Float16"});
    return is_half ? Meaning::half_type : Meaning::other;
  }

  void declare(std::size_t at, Meaning is) {
    // A parameter belongs to the body that follows.
    if (is != meaning(at) || is_qualified(at)) declare(text(at), is, braces_ + (parentheses_ > 0 ? 1 : 0));
  }

  void declare(std::string_view name, Meaning is, int depth) {
    declared_.push_back({name, depth});
    meanings_[name].push_back(is);
  }

  void report(std::size_t at, const std::string& problem, const std::string& remedy) {
    findings_[at] = {(*tokens_)[at].line, problem, remedy};
  }

  void follow_scope(std::string_view symbol) {
    if (symbol == "(") ++parentheses_;
    if (symbol == ")" && parentheses_ > 0) --parentheses_;
    if (symbol == "{") ++braces_;
    if (symbol == "}" && braces_ > 0) --braces_;
    if (symbol == "}" || (symbol == ";" && parentheses_ == 0)) {
      for (; !declared_.empty() && declared_.back().depth > braces_; declared_.pop_back())
        meanings_[declared_.back().name].pop_back();
    }
  }

  void follow_alias(std::size_t at) {
    const auto alias = [&](std::size_t name, std::size_t type, std::size_t end) {
      declare(name, meaning(type) == Meaning::half_type && text(end) == ";" ? Meaning::half_type : Meaning::other);
    };
    const std::string_view word = text(at);
    if (word == "using" && text(at + 2) == "=") {
      alias(at + 1, at + 3, at + 4);
    } else if (word == "using" && text(at + 2) == "::" && text(at + 3) == "half") {
      declare(at + 3, Meaning::other);
    } else if (word == "using" && text(at + 1) == "namespace" && is_among(text(at + 2), {"half_float", "Eigen"})) {
      declare("half", Meaning::other, braces_);
    } else if (word == "define" && text(at - 1) == "#") {
      alias(at + 1, at + 2, at + 3);
    } else if (word == "typedef") {
      alias(end_of_item(at) - 1, at + 1, at + 3);
    } else if (is_among(word, {"struct", "class", "typename"}) && !text(at + 1).starts_with("_")) {
      declare(at + 1, Meaning::other);
    }
  }

  void check_private(std::size_t at) {
    std::string remedy = public_replacement(text(at));
    const bool is_member = (text(at - 1) == "." && meaning(at - 2) == Meaning::half_variable) ||
                           (text(at - 1) == ">" && text(at - 2) == "-" && meaning(at - 3) == Meaning::half_variable);
    if (text(at) == "__x" && is_member) remedy = "use __half_raw(h).x";
    if (!remedy.empty()) report(at, std::string(text(at)) + " is private CUDA API, which HIP lacks", remedy);
  }

  void check_limits(std::size_t at) {
    if (text(at) != "numeric_limits" || text(at + 1) != "<") return;
    std::size_t type = at + 2;
    if (text(type) == "const") ++type;
    if (text(type) == "::") ++type;
    const bool is_bfloat = is_among(text(type), {"__nv_bfloat16", "nv_bfloat16"});
    if ((meaning(type) != Meaning::half_type && !is_bfloat) || text(type + 1) != ">") return;
    // libcu++ specialises it, and so may another library or the file itself.
    const bool is_in_std = is_qualified(at) && text(at - 2) == "std";
    if (is_qualified(at) && (!is_in_std || (is_qualified(at - 2) && text(at - 4) == "cuda"))) return;
    bool& is_specialised = is_bfloat ? has_bfloat_limits_ : has_half_limits_;
    is_specialised = is_specialised || is_among(text(is_in_std ? at - 3 : at - 1), {"struct", "class"});
    if (is_specialised) return;
    report(at,
           std::string("std::numeric_limits<").append(text(type)) + "> is not specialised, so max() and lowest() are 0",
           is_bfloat ? "build the limit from bits with __nv_bfloat16_raw: 0x7f7f is the largest, 0xff7f the lowest, "
                       "0xff80 -infinity"
                     : "use __float2half(65504.0f) or __float2half(-65504.0f), or the bits in a __half_raw: 0x7bff is "
                       "the largest, 0xfbff the lowest, 0xfc00 -infinity");
  }

  /// The comma, semicolon or closing bracket that ends the item at `at`.
  std::size_t end_of_item(std::size_t at) const { return at < ends_.size() ? ends_[at] : at; }

  /// The end of the constant at `at` if it is too large for a half, or else `at`.
  std::size_t end_of_large_constant(std::size_t at) const {
    if (is_kind(at, Token::Kind::number)) return value_of(std::string(text(at))) >= first_overflow ? at + 1 : at;
    if (is_among(text(at), {"FLT_MAX", "DBL_MAX", "INT_MAX", "INT_MIN", "__FLT_MAX__", "__DBL_MAX__"})) return at + 1;
    const std::size_t name = text(at) == "std" ? at + 2 : at;
    const bool is_limit = text(name) == "numeric_limits" && is_among(text(name + 2), {"float", "double", "int"}) &&
                          is_among(text(name + 5), {"max", "lowest"});
    return is_limit ? name + 8 : at;
  }

  /// Only a lone constant counts, since `1e6f * x` may well fit. A cast takes the constant whatever follows it.
  void check_value(std::size_t at, bool is_cast = false) {
    std::string spelling;
    int open = 0;
    for (; is_among(text(at), {"-", "+", "("}); ++at) {
      if (text(at) == "(") {
        ++open;
      } else {
        spelling += text(at);
      }
    }
    std::size_t end = end_of_large_constant(at);
    if (end == at) return;
    for (std::size_t i = at; i < end; ++i) spelling += text(i);
    for (; open > 0 && text(end) == ")"; ++end) --open;
    if (open != 0 || (!is_cast && !is_among(text(end), {",", ";", ")", "}"}))) return;
    report(at, spelling + " overflows a half to infinity",
           "the largest finite half is 65504: use that, or keep the value in float; write INFINITY if it is meant");
  }

  void check_list(std::size_t open) {
    int rows = 0;  // braces within the list, as in an array of arrays
    for (std::size_t at = open + 1;; ++at) {
      for (; text(at) == "{"; ++at) ++rows;
      check_value(at);
      for (at = end_of_item(at); rows > 0 && text(at) == "}"; ++at) --rows;
      if (text(at) != ",") return;
    }
  }

  /// `at` follows a half type, as in `a = 1, b(2), c[] = {3}`.
  void check_declarators(std::size_t at) {
    if (text(at) == "const") ++at;
    if (is_among(text(at), {"&", "*"})) ++at;
    if (is_among(text(at), {"__restrict__", "__restrict"})) ++at;
    while (is_name(at) && is_among(text(at + 1), {"=", "(", "{", "[", ",", ";", ")"})) {
      if (is_declarator_[at]) return;
      is_declarator_[at] = true;
      declare(at, Meaning::half_variable);
      last_declarator_ = at;
      std::size_t after = at + 1;
      while (text(after) == "[") after = end_of_item(after + 1) + 1;
      const bool is_assigned = text(after) == "=";
      if (is_assigned) ++after;
      if (text(after) == "{" || (text(after) == "(" && !is_assigned)) {
        check_list(after);
      } else if (is_assigned) {
        check_value(after);
      }
      at = end_of_item(at);
      if (parentheses_ > 0 || text(at++) != ",") return;
    }
  }

  void check_variable(std::size_t at) {
    const bool is_pointee = text(at - 1) == "*" && is_among(text(at - 2), {";", "{", "}", ")", "else"});
    const bool starts_statement = is_pointee || is_among(text(at - 1), {";", "{", "}", ")", "else"});
    const std::size_t after = text(at + 1) == "[" ? end_of_item(at + 2) + 1 : at + 1;
    if (starts_statement && text(after) == "=") check_value(after + 1);
    // After another type, the name is that of a new variable.
    const bool follows_type = is_name(at - 1) ? !is_among(text(at - 1), {"else", "return"})
                                              : is_among(text(at - 1), {",", ">", "&", "*"}) && text(after) != ".";
    if (follows_type && !is_pointee && at > last_declarator_) declare(at, Meaning::other);
  }

  void check_initialiser(std::size_t at) {
    const bool converts = is_among(text(at), {"__float2half", "__float2half_rn", "__double2half", "__float2half2_rn",
                                              "__floats2half2_rn", "__int2half_rn", "__uint2half_rn", "__ll2half_rn",
                                              "__ull2half_rn", "__ushort2half_rn", "make_half2", "__halves2half2"});
    const Meaning is = meaning(at);
    if (is == Meaning::half_variable) check_variable(at);
    if (is != Meaning::half_type && !converts) return;
    if (is_among(text(at - 1), {"struct", "class", "typedef", "define"})) return;
    if (is_among(text(at - 1), {"int", "float", "double", "auto", "unsigned", "long", "size_t"})) {
      declare(at, Meaning::other);  // `half` is a common name for a variable
    } else if (is_among(text(at + 1), {"(", "{"})) {
      check_list(at + 1);
    } else if (text(at - 2) == "static_cast" && text(at + 1) == ">" && text(at + 2) == "(") {
      check_list(at + 2);
    } else if (text(at - 1) == "(" && text(at + 1) == ")") {
      if (!is_name(at - 2) || text(at - 2) == "return") check_value(at + 2, true);
    } else {
      check_declarators(at + 1);
    }
  }

  const std::vector<Token>* tokens_;
  std::vector<std::size_t> ends_;  ///< end_of_item() of each token
  std::vector<bool> is_declarator_;
  std::map<std::size_t, Finding> findings_;  ///< By token, so that two rules do not report one literal twice.
  std::vector<Declared> declared_;
  std::unordered_map<std::string_view, std::vector<Meaning>> meanings_;  ///< Of those, the innermost last.
  std::size_t last_declarator_ = 0;
  int braces_ = 0;
  int parentheses_ = 0;
  bool has_half_limits_ = false;
  bool has_bfloat_limits_ = false;
};

}  // namespace

std::vector<Finding> scan(const std::vector<Token>& tokens) { return Scanner(tokens).run(); }

}  // namespace halfcheck::verify::portability
