#include "verify/report/json/parse_json.hpp"

#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "verify/report/json/json.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

using Json = nlohmann::ordered_json;

/// The library's own builders search an object for each new key, and let a repeated key replace the first.
class Builder : public nlohmann::json_sax<Json> {
 public:
  explicit Builder(const std::function<void(const Json&)>& take_result) : take_result_(&take_result) {}

  Json take_root() { return std::move(open_.front().values.front()); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return start(); }
  bool start_array(std::size_t /*size*/) override { return start(); }
  bool end_array() override { return add(std::move(finish().values)); }

  bool key(string_t& name) override {
    open_.back().keys.push_back(name);
    return true;
  }

  bool end_object() override {
    Container members = finish();
    std::set<std::string_view> seen;
    Json object = Json::object();
    auto& list = object.get_ref<Json::object_t&>();
    list.reserve(members.keys.size());
    for (std::size_t i = 0; i < members.keys.size(); ++i) {
      const std::string& name = members.keys[i];
      if (!seen.insert(name).second) throw ReportError(fmt::format("an object has the key \"{:.80}\" twice", name));
      list.emplace_back(name, std::move(members.values[i]));
    }
    return add(std::move(object));
  }

  bool parse_error(std::size_t byte, const std::string& /*token*/, const Json::exception& /*error*/) override {
    throw ReportError(fmt::format("it is not JSON, or is cut short: byte {} is out of place", byte));
  }

 private:
  struct Container {
    std::vector<std::string> keys{};
    Json::array_t values{};
    std::size_t held_before = 0;
  };

  bool start() {
    if (open_.size() > most_report_depth)
      throw ReportError(fmt::format("it is nested more than {} deep", most_report_depth));
    open_.push_back({.held_before = held_});
    return true;
  }

  Container finish() {
    Container last = std::move(open_.back());
    open_.pop_back();
    return last;
  }

  bool add(Json value) {
    if (open_.size() == 3 && !open_[1].keys.empty() && open_[1].keys.back() == "results" && open_[2].keys.empty()) {
      (*take_result_)(value);
      held_ = open_[2].held_before;
      return true;
    }
    if (++held_ > most_values_in_a_result) {
      throw ReportError(
          fmt::format("a result, with the report's head, holds more than {} values", grouped(most_values_in_a_result)));
    }
    open_.back().values.push_back(std::move(value));
    return true;
  }

  const std::function<void(const Json&)>* take_result_;
  std::vector<Container> open_{1};  ///< The first holds the root.
  std::size_t held_ = 0;
};

}  // namespace

Json parse_report(std::string_view text, const std::function<void(const Json&)>& take_result) {
  if (text.size() > most_report_bytes)
    throw ReportError(fmt::format("it is larger than {} MiB", most_report_bytes >> 20));
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw ReportError("it is UTF-16, and must be UTF-8");
  Builder builder(take_result);
  Json::sax_parse(text, &builder);
  return builder.take_root();
}

}  // namespace halfcheck::verify
