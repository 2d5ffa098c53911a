#include "verify/operations/roi_pool/reference/model.hpp"

#include <array>

namespace halfcheck::verify::roi_pool {

std::string_view name_of(RoiGeometry geometry) {
  constexpr std::array names{"exact", "float32", "half", "float64"};
  return names.at(static_cast<std::size_t>(geometry));
}

std::string describe(const Model& model) {
  const RoiPoolContract& contract = model.contract;
  std::string text = std::string(name_of(contract.geometry)) + " geometry";
  if (edges_of(contract) != contract.geometry)
    text = std::string(name_of(contract.geometry)) + " corners, " + std::string(name_of(edges_of(contract))) + " edges";
  if (contract.scale_via_float && contract.geometry != RoiGeometry::float32) text += ", scale by way of float";
  text += contract.nan == RoiNan::ignore ? ", NaN ignored" : ", NaN propagated";
  text += contract.no_winner == RoiNoWinner::lowest ? ", no winner gives lowest()" : ", no winner gives -inf";
  if (contract.any_tied_zero) text += ", either zero of a tie";
  return model.invalid_boxes_are_empty ? text + ", invalid boxes are empty" : text;
}

std::map<std::string, std::string> options_of(const Model& model) {
  const RoiPoolContract& contract = model.contract;
  std::map<std::string, std::string> options;
  const bool is_amended = contract.scale_via_float;
  if (is_amended) options["preset"] = "torchvision";
  if (is_amended || contract.geometry != RoiGeometry::exact) options["geometry"] = name_of(contract.geometry);
  if (edges_of(contract) != contract.geometry) options["edges"] = name_of(edges_of(contract));
  if (contract.nan == RoiNan::propagate) options["nan"] = "propagate";
  if (is_amended) options["no_winner"] = "minus-inf";
  if (contract.no_winner == RoiNoWinner::lowest) options["no_winner"] = "lowest";
  if (contract.any_tied_zero) options["tied_zeros"] = "any";
  if (model.invalid_boxes_are_empty) options["invalid_boxes"] = "empty";
  return options;
}

}  // namespace halfcheck::verify::roi_pool
