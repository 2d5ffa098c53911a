#include "verify/report/json/json.hpp"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>

#include "verify/numbers/text.hpp"

namespace halfcheck::verify {
namespace {

using Json = nlohmann::ordered_json;

template <class Range, class Convert>
Json array_of(const Range& range, Convert convert) {
  Json array = Json::array();
  for (const auto& item : range) array.push_back(convert(item));
  return array;
}

/// For a key that is known to be new. `object[key]` would search all the others.
void append(Json& object, const std::string& key, Json value) {
  if (object.is_null()) object = Json::object();
  object.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

Json digest_json(std::uint64_t digest) { return hex_text(U64::type, digest); }
Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json seconds_json(double seconds) { return std::round(seconds * 1e6) / 1e6; }

Json witness_json(const Witness& witness) {
  Json json{{"inputs", array_of(witness.inputs, [](const Shown& input) { return input.bits; })},
            {"got", witness.got.bits},
            {"want", witness.want.bits},
            {"values",
             {{"inputs", array_of(witness.inputs, [](const Shown& input) { return input.value; })},
              {"got", witness.got.value},
              {"want", witness.want.value}}},
            {"index", witness.index}};
  if (!witness.place.empty()) json["place"] = witness.place;
  if (witness.context_dependent) json["context_dependent"] = true;
  return json;
}

template <class Byte>
std::string in_hex(const std::vector<Byte>& bytes) {
  std::string hex;
  const auto* const first = reinterpret_cast<const char*>(bytes.data());
  boost::algorithm::hex_lower(first, first + bytes.size(), std::back_inserter(hex));
  return hex;
}

Json array_json(const SavedArray& array) {
  return {
      {"name", array.name}, {"dtype", numpy_name(array.type)}, {"shape", array.shape}, {"bytes", in_hex(array.bytes)}};
}

/// The ends are text, since JSON has no infinity.
Json box_json(const InputBox& box) {
  return array_of(box, [](const OperandSpan& span) {
    if (span.kind == PatternClass::nan) return Json::array({name_of(span.kind)});
    return Json::array({name_of(span.kind), fmt::to_string(span.low), fmt::to_string(span.high)});
  });
}

void add_maps(const Result& result, Json& json) {
  if (!result.failure_map.empty()) json["failure_map"] = fmt::format("{:08x}", fmt::join(result.failure_map, ""));
  for (std::size_t bin = 0; bin < result.errors.size(); ++bin) {
    if (result.errors[bin] > 0) json["error_by_input"].push_back({bin, result.errors[bin]});
  }
  if (!result.failing_inputs.empty()) json["failing_inputs"] = array_of(result.failing_inputs, box_json);
  if (const std::optional<ErrorMap>& map = result.error_map)
    json["error_map"] = {
        {"of", map->of}, {"shape", map->shape}, {"columns", map->columns}, {"cells", in_hex(map->cells)}};
}

Json result_json(const Result& result) {
  Json json{{"id", result.id}, {"family", result.family}, {"status", name_of(result.status)}};
  if (!result.reason.empty()) json["reason"] = result.reason;
  json["coverage"] = name_of(result.coverage);
  if (const std::optional<Share>& share = result.share) {
    json["share"] = {{"done", share->done}, {"of", share->of}, {"coverage", name_of(share->coverage)}};
  }
  json["level"] = name_of(result.level);
  json["contract"] = {{"rules", result.contract}, {"source", result.contract_source}};
  json["domain"] = {{"name", result.domain.name}, {"version", result.domain.version}, {"seed", result.domain.seed}};
  if (!result.inputs.empty()) json["inputs"] = result.inputs;
  json["cases"] = result.cases;
  json["mismatches"] = result.mismatches;
  json["unjudged"] = result.unjudged;
  if (result.not_finite != 0) json["not_finite"] = result.not_finite;
  if (result.pinned) json["pinned"] = *result.pinned;
  json["max_ulp"] = result.max_ulp ? Json(*result.max_ulp) : Json();
  if (result.max_bound_used) json["max_bound_used"] = *result.max_bound_used;
  if (result.max_error) json["max_error"] = *result.max_error;
  for (const Ladder& ladder : result.envelope) {
    json["envelope"].push_back({{"ladder", ladder.name},
                                {"safe_to", text_or_null(ladder.safe_to)},
                                {"limit", text_or_null(ladder.limit)},
                                {"fails", ladder.fails}});
  }
  if (const auto& shapes = result.shapes)
    json["shapes"] = {{"judged", shapes->judged},
                      {"ranges", shapes->ranges},
                      {"refused", shapes->refused},
                      {"forms", shapes->forms},
                      {"not_tried", shapes->not_tried}};
  if (const auto& failing = result.failing_case)
    json["failing_case"] = {{"arrays", array_of(failing->arrays, array_json)}, {"options", failing->options}};
  if (result.worst) {
    json["worst"] = witness_json(*result.worst);
    json["worst"]["ulp"] = result.worst_ulp;
  }
  if (result.misrounded) {
    json["misrounded"] = {{"count", result.misrounded->count()}, {"histogram", result.misrounded->histogram}};
  }
  for (const NamedCount& count : result.classes)
    append(json["classes"], count.name, {{"cases", count.cases}, {"mismatches", count.mismatches}});
  for (const NamedCount& region : result.regions) append(json["mismatches_by_region"], region.name, region.mismatches);
  add_maps(result, json);
  json["digest"] = digest_json(result.digest);
  json["region_size"] = result.region_size;
  json["region_digests"] = array_of(result.region_digests, digest_json);
  json["seconds"] = seconds_json(result.seconds);
  json["diagnosis"] = text_or_null(result.diagnosis);
  if (result.out_of_bounds) json["out_of_bounds"] = true;
  if (!result.notes.empty()) json["notes"] = result.notes;
  if (!result.replay.arguments.empty())
    json["replay"] = {{"command", result.replay.arguments}, {"variables", result.replay.variables}};
  json["witnesses"] = array_of(result.witnesses, witness_json);
  return json;
}

/// Text that is not UTF-8 must not lose the whole report.
std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

std::string as_utf8(const std::string& text) { return Json::parse(one_line(text)).get<std::string>(); }

std::string to_json(const Report& report) {
  const Environment& environment = report.environment;
  Json head{{"schema", report_schema},   {"environment", Json::object()},
            {"command", report.command}, {"seed", report.seed},
            {"device", report.device},   {"reference", report.host_reference ? "host" : "auto"},
            {"partial", report.partial}, {"seconds", seconds_json(report.seconds)}};
  for (const EnvironmentField& field : environment_fields) head["environment"][field.key] = environment.*field.member;
  if (!environment.source.empty()) head["environment"]["source"] = environment.source;
  for (const auto& [name, hash] : environment.files) append(head["environment"]["files"], name, hash);
  for (const auto& [name, value] : environment.variables) append(head["environment"]["variables"], name, value);
  if (!report.started.empty()) head["started"] = report.started;
  if (!report.commit.empty()) head["commit"] = report.commit;
  if (!report.fallback.empty()) head["fallback"] = report.fallback;
  if (!report.unused_waivers.empty()) head["unused_waivers"] = report.unused_waivers;
  if (report.shards) head["shards"] = {{"count", report.shards->count}, {"held", report.shards->held}};
  // One result to a line, so that reports kept in version control are short and diff well.
  std::string text = "{\n";
  for (const auto& [key, value] : head.items()) text += fmt::format(" {}: {},\n", one_line(key), one_line(value));
  text += " \"results\": [";
  const char* separator = "\n  ";
  for (const Result& result : report.results) {
    text += separator + one_line(result_json(result));
    separator = ",\n  ";
  }
  text += "\n ]\n}\n";
  return text;
}

}  // namespace halfcheck::verify
