#include "verify/operations/roi_pool/reference/model.hpp"

#include <array>

namespace halfcheck::verify::roi_pool {

std::string_view name_of(RoiGeometry geometry) {
  constexpr std::array names{"exact", "float32", "half"};
  return names.at(static_cast<std::size_t>(geometry));
}

std::string describe(const Model& model) {
  const RoiPoolContract& contract = model.contract;
  std::string text = std::string(name_of(contract.geometry)) + " geometry";
  if (contract.scale_via_float && contract.geometry != RoiGeometry::float32) text += ", scale by way of float";
  text += contract.nan == RoiNan::ignore ? ", NaN ignored" : ", NaN propagated";
  text += contract.no_winner == RoiNoWinner::lowest ? ", no winner gives lowest()" : ", no winner gives -inf";
  return model.invalid_boxes_are_empty ? text + ", invalid boxes are empty" : text;
}

}  // namespace halfcheck::verify::roi_pool
