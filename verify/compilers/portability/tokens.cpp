#include "verify/compilers/portability/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace halfcheck::verify::portability {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_name(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

/// Reads a source as if its line continuations were gone, but counts its lines as an editor does.
class Reader {
 public:
  explicit Reader(std::string_view source) : rest_(source.substr(source.starts_with("\xef\xbb\xbf") ? 3 : 0)) {
    skip_continuations();
  }

  bool is_done() const { return rest_.empty(); }

  /// The tokens up to the next newline that is outside a comment or a raw string.
  std::vector<Token> logical_line() {
    std::vector<Token> tokens;
    while (!is_done()) {
      const int line = line_;
      const char c = take();
      if (c == '\n') break;
      if (c == '/' && next() == '/') {
        while (next() != '\n') take();
      } else if (c == '/' && next() == '*') {
        if (!skip_block_comment()) tokens.push_back({Token::Kind::unclosed, "comment", line});
      } else if (std::isspace(static_cast<unsigned char>(c)) == 0) {
        tokens.push_back(token(c, line));
      }
    }
    return tokens;
  }

 private:
  char next() const { return is_done() ? '\n' : rest_.front(); }

  void skip(std::size_t count) {
    const std::string_view skipped = rest_.substr(0, count);
    line_ += static_cast<int>(std::ranges::count(skipped, '\n'));
    rest_.remove_prefix(skipped.size());
  }

  void skip_continuations() {
    while (rest_.starts_with("\\\n") || rest_.starts_with("\\\r\n")) skip(rest_.find('\n') + 1);
  }

  char take() {
    const char c = next();
    skip(1);
    skip_continuations();
    return c;
  }

  /// Returns whether it was closed.
  bool skip_block_comment() {
    take();
    while (!is_done() && (take() != '*' || next() != '/')) {
    }
    return take() == '/';
  }

  /// It ends with the line at the latest, so the apostrophe in `#error don't` hides nothing.
  void skip_quoted(char quote) {
    while (next() != '\n') {
      const char c = take();
      if (c == quote) return;
      if (c == '\\') take();
    }
  }

  /// Continuations do not count in a raw string. Returns whether it was closed.
  bool skip_raw_string() {
    const std::size_t open = rest_.find('(');
    std::string end = ")";
    end.append(rest_.substr(1, open - 1)).push_back('"');
    const std::size_t close = rest_.find(end, open);
    skip(std::min(close, rest_.size()) + end.size());
    skip_continuations();
    return close != std::string_view::npos;
  }

  std::string number(char first) {
    std::string text(1, first);
    const auto is_exponent_sign = [&] {
      return (next() == '+' || next() == '-') && std::string_view("eEpP").find(text.back()) != std::string_view::npos;
    };
    while (is_in_name(next()) || next() == '.' || next() == '\'' || is_exponent_sign()) text += take();
    return text;
  }

  Token token(char first, int line) {
    if (first == '"' || first == '\'') {
      skip_quoted(first);
      return {Token::Kind::quoted, "", line};
    }
    if (is_digit(first) || (first == '.' && is_digit(next()))) return {Token::Kind::number, number(first), line};
    std::string text(1, first);
    if (!is_in_name(first)) {
      if (first == ':' && next() == ':') text += take();
      return {Token::Kind::symbol, text, line};
    }
    while (is_in_name(next())) text += take();
    if (next() == '"' && (text == "R" || text == "LR" || text == "uR" || text == "UR" || text == "u8R")) {
      if (!skip_raw_string()) return {Token::Kind::unclosed, "raw string", line};
      return {Token::Kind::quoted, "", line};
    }
    return {Token::Kind::name, text, line};
  }

  std::string_view rest_;
  int line_ = 1;
};

/// How many conditionals deep the source is within an `#if 0`, once past `directive`.
int hidden_depth(int depth, const std::vector<Token>& directive) {
  const std::string& name = directive[1].text;
  if (depth == 0) {
    const bool is_zero = (directive.size() == 3 && directive[2].text == "0") ||
                         (directive.size() == 5 && directive[2].text == "(" && directive[3].text == "0");
    return name == "if" && is_zero ? 1 : 0;
  }
  if (name.starts_with("if")) return depth + 1;
  return name == "endif" || (depth == 1 && name.starts_with("el")) ? depth - 1 : depth;
}

}  // namespace

std::vector<Token> tokens_of(std::string_view source) {
  std::vector<Token> tokens;
  int hidden = 0;
  int hidden_from = 0;
  for (Reader reader(source); !reader.is_done();) {
    std::vector<Token> line = reader.logical_line();
    if (line.size() > 1 && line[0].text == "#") {
      if (hidden == 0) hidden_from = line[0].line;
      hidden = hidden_depth(hidden, line);
      line.push_back({Token::Kind::symbol, ";", line.back().line});
    }
    if (hidden == 0) tokens.insert(tokens.end(), line.begin(), line.end());
  }
  if (hidden != 0) tokens.push_back({Token::Kind::unclosed, "#if 0", hidden_from});
  return tokens;
}

}  // namespace halfcheck::verify::portability
