// ROI pool beside torchvision's, and the judge of its dumps.
#include <algorithm>
#include <memory>
#include <random>
#include <utility>

#include "tools/benchmark/measure.hpp"
#include "verify/catalogue/kernels/kernels.hpp"
#include "verify/numbers/seeded.hpp"
#include "verify/operations/roi_pool/cases/cases.hpp"
#include "verify/operations/roi_pool/dumps.hpp"
#include "verify/operations/roi_pool/kernel.hpp"
#include "verify/operations/roi_pool/reference/reference.hpp"

namespace halfcheck::bench {
namespace {

namespace roi = verify::roi_pool;
using verify::DeviceBuffer;
using verify::F16;
using verify::Tensor;

// As in torch_roi_pool.py.
constexpr RoiPoolShape shape{2, 256, 200, 336, 0, 7, 7};
constexpr int stride = 4;

/// (x1, y1, x2, y2) of each box, in pixels. Both corners are uniform in a square of `reach` that is placed at random.
std::vector<long> seeded_corners(int rois, long reach) {
  verify::Draws draws(1);
  const auto ends = [&](long pixels) -> std::pair<long, long> {
    const long side = std::min(reach, pixels);
    const auto origin = static_cast<long>(draws.below(pixels - side + 1));
    return std::minmax({origin + static_cast<long>(draws.below(side)), origin + static_cast<long>(draws.below(side))});
  };
  std::vector<long> corners;
  for (int box = 0; box < rois; ++box) {
    const auto [left, right] = ends(stride * shape.width);
    const auto [top, bottom] = ends(stride * shape.height);
    corners.insert(corners.end(), {left, top, right, bottom});
  }
  return corners;
}

roi::Problem problem_of(const std::vector<long>& corners) {
  std::vector<roi::BoxValues> boxes(corners.size() / 4);
  for (std::size_t i = 0; i < corners.size(); ++i) boxes[i / 4].at(i % 4 + 1) = static_cast<double>(corners[i]);
  roi::Problem problem = roi::blank_problem("", F16::type, shape, boxes);
  problem.scales = {1.0 / stride};
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): every run times the same tensor
  std::normal_distribution<float> normal;
  std::vector<HalfBits> palette(1 << 16);
  std::ranges::generate(palette, [&] { return narrow(normal(engine)); });
  for (std::size_t i = 0; i < problem.inputs(); ++i) problem.input.set_bits(i, palette[verify::draw(1, i) >> 48].bits);
  return problem;
}

DeviceBuffer on_device(const Tensor& tensor) {
  DeviceBuffer buffer(tensor.size_in_bytes());
  verify::copy_to_device(buffer.data(), tensor.data(), tensor.size_in_bytes());
  return buffer;
}

/// A problem on the GPU. No time is given for a forward pass whose results are not the reference's.
class DevicePasses {
 public:
  explicit DevicePasses(const roi::Problem& problem)
      : shape_(problem.shape),
        input_(on_device(problem.input)),
        boxes_(on_device(problem.boxes)),
        output_(2 * problem.outputs()),
        argmax_(4 * problem.outputs()),
        gradient_(2 * problem.inputs()) {
    forward();
    const roi::Expected expected = roi::expect(problem, kernel_.model, verify::available_threads());
    for (const auto& [want, got] : {std::pair{&expected.values, &output_}, {&expected.argmax, &argmax_}}) {
      Tensor fetched(want->type(), want->size());
      verify::copy_to_host(fetched.data(), got->data(), fetched.size_in_bytes());
      if (fetched != *want) throw std::logic_error("ROI pool gave a wrong result");
    }
  }

  double forward() const {
    return device_seconds([&] {
      kernel_.forward({shape_, 1.0 / stride, F16::type, boxes_.data(), input_.data(), output_.data(), argmax()});
    });
  }

  double backward() const {
    return device_seconds(
        [&] { kernel_.backward({shape_, F16::type, boxes_.data(), output_.data(), argmax(), gradient_.data()}); });
  }

 private:
  std::int32_t* argmax() const { return reinterpret_cast<std::int32_t*>(argmax_.data()); }

  roi::Kernel kernel_ = roi::library_kernel(Target::cuda, F16::type);
  RoiPoolShape shape_;
  DeviceBuffer input_;
  DeviceBuffer boxes_;
  DeviceBuffer output_;
  DeviceBuffer argmax_;
  DeviceBuffer gradient_;
};

void add_passes(const std::string& name, const std::vector<long>& corners) {
  const auto passes = std::make_shared<std::unique_ptr<DevicePasses>>();
  for (const auto& [word, pass] :
       {std::pair{"forward", &DevicePasses::forward}, {"backward", &DevicePasses::backward}}) {
    const std::string figure = "gpu/roi_pool/" + name + "/" + word;
    add_figure(figure + "/halfcheck", 21, [passes, corners, pass = pass] {
      gpu_context();
      if (!*passes) *passes = std::make_unique<DevicePasses>(problem_of(corners));
      return (**passes.*pass)();
    });
    add_figure(figure + "/torchvision", 21, [corners, word = word] {
      gpu_context();
      return python_seconds("torch_roi_pool", word, corners);
    });
    add_ratio(figure + "/torchvision", figure + "/halfcheck");
  }
}

/// The check behind `halfcheck judge roi_pool`, on two threads, with the tensors already read.
double judge_seconds(int rois) {
  roi::Dumps dumps{.problem = problem_of(seeded_corners(rois, INT32_MAX))};
  roi::Expected right = roi::expect(dumps.problem, dumps.model, verify::available_threads());
  dumps.output = std::move(right.values);
  dumps.argmax = std::move(right.argmax);
  verify::RunContext context{.options = {.threads = 2}};
  const verify::Result result = verify::run_check(check_of(std::move(dumps)), context);
  if (result.status != verify::Status::pass) throw std::logic_error("the judge did not pass a right result");
  return result.seconds;
}

void add_figures() {
  add_passes("large_boxes", seeded_corners(1000, INT32_MAX));
  add_passes("small_boxes", seeded_corners(1000, 256));
  add_figure("gpu/roi_pool/sweep_of_torchvision", 1, [] {
    gpu_context();
    return python_seconds("torchvision_package", "roi_pool");
  });
  // With 2,675 boxes the output has just over 2^25 elements, as the input does.
  add_figure("cpu/judge_roi_pool/2^25", 3, [] { return judge_seconds(2675); });
  add_figure("cpu/judge_roi_pool/2^26", 3, [] { return judge_seconds(2 * 2675); });
  add_ratio("cpu/judge_roi_pool/2^26", "cpu/judge_roi_pool/2^25");
}

[[maybe_unused]] const bool registered = at_start(add_figures);

}  // namespace
}  // namespace halfcheck::bench
