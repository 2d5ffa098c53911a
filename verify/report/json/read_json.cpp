// The way back from a report's text. json.cpp writes it.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <boost/algorithm/hex.hpp>

#include "verify/numbers/text.hpp"
#include "verify/report/json/json.hpp"
#include "verify/report/json/parse_json.hpp"

namespace halfcheck::verify {
namespace {

using Json = nlohmann::ordered_json;

/// A value with its path, so that a complaint can say where it is. Nothing is converted: 1.5 is no count.
class Field {
 public:
  Field(const Json& json, std::string path) : json_(&json), path_(std::move(path)) {}

  [[noreturn]] void refuse(std::string_view cause) const {
    throw ReportError(fmt::format("{} {}", path_.empty() ? "it" : path_, cause));
  }

  bool has(const std::string& key) const { return json_->contains(key) && !json_->at(key).is_null(); }

  Field operator[](const std::string& key) const {
    if (!json_->contains(key)) refuse(fmt::format("has no \"{}\"", key));
    return {json_->at(key), path_.empty() ? key : path_ + "." + key};
  }

  std::string text() const { return get<std::string>(json_->is_string(), "text"); }
  std::uint64_t count() const { return get<std::uint64_t>(json_->is_number_unsigned(), "a whole number"); }
  double number() const { return get<double>(json_->is_number(), "a number"); }
  bool truth() const { return get<bool>(json_->is_boolean(), "true or false"); }

  std::uint64_t hex() const {
    const std::string word = text();
    const std::string_view digits = word.starts_with("0x") ? std::string_view(word).substr(2) : "";
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
    if (error != std::errc() || end != digits.end()) refuse("is not a hex number");
    return value;
  }

  /// The enumerator, up to `last`, that has this name.
  template <class Enum>
  Enum named(Enum last) const {
    for (int i = 0; i <= static_cast<int>(last); ++i) {
      if (name_of(static_cast<Enum>(i)) == text()) return static_cast<Enum>(i);
    }
    refuse(fmt::format("is the unknown word '{}'", text()));
  }

  template <class Read>
  auto list(Read read) const {
    if (!json_->is_array()) refuse("is not a list");
    std::vector<std::invoke_result_t<Read, Field>> items;
    for (const Json& item : *json_) {
      items.push_back(std::invoke(read, Field(item, fmt::format("{}[{}]", path_, items.size()))));
    }
    return items;
  }

  /// Those of the object under `key`, which may be absent.
  std::vector<std::pair<std::string, Field>> members_of(const std::string& key) const {
    std::vector<std::pair<std::string, Field>> members;
    if (!has(key)) return members;
    const Field object = (*this)[key];
    if (!object.json_->is_object()) object.refuse("is not an object");
    for (const auto& [name, value] : object.json_->get_ref<const Json::object_t&>())
      members.emplace_back(name, Field(value, object.path_ + "." + name));
    return members;
  }

  std::string optional_text(const std::string& key) const { return has(key) ? (*this)[key].text() : ""; }
  std::optional<double> optional_number(const std::string& key) const {
    return has(key) ? std::optional((*this)[key].number()) : std::nullopt;
  }

 private:
  template <class T>
  T get(bool fits, std::string_view kind) const {
    if (!fits) refuse(fmt::format("is not {}", kind));
    return json_->get<T>();
  }

  const Json* json_;
  std::string path_;
};

Witness read_witness(const Field& field) {
  const Field values = field["values"];
  Witness witness{.index = field["index"].count(),
                  .got = {field["got"].text(), values["got"].text()},
                  .want = {field["want"].text(), values["want"].text()},
                  .place = field.optional_text("place"),
                  .context_dependent = field.has("context_dependent") && field["context_dependent"].truth()};
  const std::vector<std::string> bits = field["inputs"].list(&Field::text);
  const std::vector<std::string> numbers = values["inputs"].list(&Field::text);
  if (bits.size() != numbers.size()) values.refuse("does not give one value for each input");
  for (std::size_t k = 0; k < bits.size(); ++k) witness.inputs.push_back({bits[k], numbers[k]});
  return witness;
}

Ladder read_ladder(const Field& field) {
  return {field["ladder"].text(), field.optional_text("safe_to"), field.optional_text("limit"), field["fails"].truth()};
}

std::vector<std::uint32_t> read_map(const Field& field) {
  const std::string digits = field.text();
  if (digits.size() != 8 * map_words || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
    field.refuse(fmt::format("is not {} hex digits", 8 * map_words));
  }
  std::vector<std::uint32_t> words(map_words);
  for (std::size_t i = 0; i < map_words; ++i) std::from_chars(&digits[8 * i], &digits[8 * i + 8], words[i], 16);
  return words;
}

std::vector<double> read_errors(const Field& field) {
  std::vector<double> errors(error_bins);
  for (const std::vector<double>& entry : field.list([](const Field& pair) { return pair.list(&Field::number); })) {
    if (entry.size() != 2 || !(entry[0] >= 0 && entry[0] < error_bins))
      field.refuse("holds something other than [bin, error]");
    errors[static_cast<std::size_t>(entry[0])] = entry[1];
  }
  return errors;
}

OperandSpan read_span(const Field& field) {
  const std::vector<Field> parts = field.list([](const Field& part) { return part; });
  if (parts.size() == 1 && parts[0].named(PatternClass::nan) == PatternClass::nan) return {};
  if (parts.size() != 3) field.refuse("is not a class and two ends");
  const auto end_of = [](const Field& part) {
    const std::string text = part.text();
    double value = NAN;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data(), end, value).ptr != end || std::isnan(value)) part.refuse("is not a number");
    return value;
  };
  return {parts[0].named(PatternClass::nan), end_of(parts[1]), end_of(parts[2])};
}

InputBox read_box(const Field& field) {
  InputBox box = field.list(read_span);
  if (box.empty() || box.size() > 3) field.refuse("does not have one to three operands");
  return box;
}

bool is_hex_of(const std::string& text, std::size_t bytes) {
  return text.size() == 2 * bytes && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

ErrorMap read_error_map(const Field& field) {
  ErrorMap map{field["of"].text(), field["shape"].list(&Field::count), field["columns"].count()};
  const std::string hex = field["cells"].text();
  if (map.columns == 0 || map.columns > ErrorMap::most_cells) field["columns"].refuse("is out of range");
  const std::size_t rows = std::clamp<std::size_t>(hex.size() / 2 / map.columns, 1, ErrorMap::most_cells);
  if (!is_hex_of(hex, rows * map.columns)) field["cells"].refuse("is not two hex digits for each cell");
  boost::algorithm::unhex(hex, std::back_inserter(map.cells));
  return map;
}

std::map<std::string, std::string> read_variables(const Field& field) {
  std::map<std::string, std::string> variables;
  for (const auto& [name, value] : field.members_of("variables")) {
    // It goes into a command unquoted.
    if (name.empty() || name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") != std::string::npos)
      value.refuse("is not the name of a variable");
    variables[name] = value.text();
  }
  return variables;
}

void read_maps(const Field& field, Result& result) {
  if (field.has("failure_map")) result.failure_map = read_map(field["failure_map"]);
  if (field.has("error_by_input")) result.errors = read_errors(field["error_by_input"]);
  if (field.has("failing_inputs")) result.failing_inputs = field["failing_inputs"].list(read_box);
  if (field.has("error_map")) result.error_map = read_error_map(field["error_map"]);
}

/// It becomes a file's name, or a flag.
std::string plain_name(const Field& field, const std::string& name) {
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
    field.refuse("is not the name of an option");
  return name;
}

SavedArray read_array(const Field& field) {
  const std::vector<Type> types = all_types();
  const auto type = std::ranges::find(types, field["dtype"].text(), [](Type each) { return numpy_name(each); });
  if (type == types.end()) field["dtype"].refuse("is not a type");
  SavedArray array{plain_name(field["name"], field["name"].text()), *type, field["shape"].list(&Field::count), {}};
  std::size_t bytes = type->bytes();
  constexpr std::size_t too_many = FailingCase::most_bytes + 1;
  for (const std::size_t extent : array.shape) bytes = std::min(bytes * std::min(extent, too_many), too_many);
  const std::string hex = field["bytes"].text();
  if (bytes == too_many || !is_hex_of(hex, bytes))
    field["bytes"].refuse("is not two hex digits for each byte of the array");
  array.bytes.resize(bytes);
  boost::algorithm::unhex(hex, reinterpret_cast<unsigned char*>(array.bytes.data()));
  return array;
}

FailingCase read_case(const Field& field) {
  FailingCase failing{field["arrays"].list(read_array)};
  for (const auto& [name, value] : field.members_of("options")) failing.options[plain_name(value, name)] = value.text();
  return failing;
}

Result read_result(const Field& field) {
  const Field domain = field["domain"];
  Result result{.id = field["id"].text(),
                .family = field["family"].text(),
                .status = field["status"].named(Status::error),
                .reason = field.optional_text("reason"),
                .diagnosis = field.optional_text("diagnosis"),
                .contract = field["contract"]["rules"].text(),
                .contract_source = field["contract"]["source"].text(),
                .domain = {domain["name"].text(), static_cast<int>(domain["version"].count()), domain["seed"].count()},
                .inputs = field.optional_text("inputs"),
                .level = field["level"].named(Level::deep),
                .coverage = field["coverage"].named(Coverage::partial)};
  result.cases = field["cases"].count();
  result.mismatches = field["mismatches"].count();
  result.unjudged = field["unjudged"].count();
  if (field.has("not_finite")) result.not_finite = field["not_finite"].count();
  if (field.has("pinned")) result.pinned = field["pinned"].count();
  result.max_ulp = field.optional_number("max_ulp");
  result.max_bound_used = field.optional_number("max_bound_used");
  result.max_error = field.optional_number("max_error");
  result.digest = field["digest"].hex();
  result.region_size = field["region_size"].count();
  result.region_digests = field["region_digests"].list(&Field::hex);
  result.witnesses = field["witnesses"].list(read_witness);
  result.seconds = field["seconds"].number();
  if (field.has("notes")) result.notes = field["notes"].list(&Field::text);
  if (field.has("envelope")) result.envelope = field["envelope"].list(read_ladder);
  if (field.has("misrounded")) result.misrounded = {field["misrounded"]["histogram"].list(&Field::count)};
  if (field.has("shapes")) {
    const Field shapes = field["shapes"];
    result.shapes = {shapes["judged"].count(), shapes["ranges"].text(), shapes["refused"].list(&Field::text),
                     shapes["forms"].text(), shapes["not_tried"].text()};
  }
  if (field.has("failing_case")) result.failing_case = read_case(field["failing_case"]);
  if (field.has("worst")) {
    result.worst = read_witness(field["worst"]);
    result.worst_ulp = field["worst"]["ulp"].number();
  }
  for (const auto& [name, counts] : field.members_of("classes"))
    result.classes.push_back({name, counts["cases"].count(), counts["mismatches"].count()});
  for (const auto& [name, count] : field.members_of("mismatches_by_region"))
    result.regions.push_back({name, 0, count.count()});
  read_maps(field, result);
  if (field.has("replay"))
    result.replay = {field["replay"]["command"].list(&Field::text), read_variables(field["replay"])};
  if (field.has("share")) {
    const Field share = field["share"];
    result.share = {share["done"].count(), share["of"].count(), share["coverage"].named(Coverage::partial)};
  }
  // A report of 0.1.0 says it only in words.
  result.out_of_bounds =
      field.has("out_of_bounds") ? field["out_of_bounds"].truth() : result.diagnosis.starts_with("writes ");
  const std::size_t slash = result.id.find('/');
  if (slash == std::string::npos) field["id"].refuse("is not the id of a check");
  if (result.id.compare(slash, 6, "/cuda/") == 0) result.target = Target::cuda;
  return result;
}

Shards read_shards(const Field& field) {
  Shards shards{field["count"].count(), field["held"].list(&Field::count)};
  std::ranges::sort(shards.held);
  if (shards.count < 2 || shards.count > max_shards) field["count"].refuse("is out of range");
  if (shards.held.empty() || std::ranges::max(shards.held) >= shards.count) field["held"].refuse("is out of range");
  return shards;
}

Environment read_environment(const Field& field) {
  Environment environment{.source = field.optional_text("source")};
  for (const EnvironmentField& each : environment_fields) environment.*each.member = field[each.key].text();
  for (const auto& [name, hash] : field.members_of("files")) environment.files[name] = hash.text();
  environment.variables = read_variables(field);
  return environment;
}

}  // namespace

Report from_json(std::string_view text) {
  std::vector<Result> results;
  std::string complaint;  // it waits, since the cause may be another schema
  const Json json = parse_report(text, [&](const Json& item) {
    try {
      if (complaint.empty()) results.push_back(read_result({item, fmt::format("results[{}]", results.size())}));
    } catch (const ReportError& error) {
      complaint = error.what();
    }
  });
  const Field root(json, "");
  if (const std::uint64_t schema = root["schema"].count(); schema != report_schema) {
    throw ReportError(fmt::format("it has schema {}, and this halfcheck reads schema {}", schema, report_schema));
  }
  Report report{.environment = read_environment(root["environment"]),
                .command = root["command"].list(&Field::text),
                .seed = root["seed"].count(),
                .device = root["device"].text(),
                .host_reference = root["reference"].text() == "host",
                .partial = root["partial"].truth(),
                .fallback = root.optional_text("fallback"),
                .seconds = root["seconds"].number(),
                .results = std::move(results),
                .started = root.optional_text("started"),
                .commit = root.optional_text("commit")};
  if (!complaint.empty()) throw ReportError(complaint);
  if (root.has("unused_waivers")) report.unused_waivers = root["unused_waivers"].list(&Field::text);
  if (root.has("shards")) report.shards = read_shards(root["shards"]);
  if (report.results.empty()) root["results"].refuse("is empty, or is not a list");
  std::set<std::string_view> ids;
  for (const Result& result : report.results) {
    if (!ids.insert(result.id).second) throw ReportError(fmt::format("it has two results for {}", result.id));
  }
  return report;
}

}  // namespace halfcheck::verify
