// The forms that a check of shapes has for a kernel on a GPU. None is launched.
#include <gmock/gmock.h>

#include "verify/operations/instance_norm/checks.hpp"
#include "verify/operations/shape_trials.hpp"

namespace halfcheck::verify {
namespace {

using testing::Contains;
using testing::IsSupersetOf;
using testing::Not;

std::vector<Form> forms_for(Views views, Level level) {
  const ShapeSubject subject{&instance_norm::operation_in(Layout::channels_first), Target::cuda, "", "", false, views};
  std::vector<Form> forms;
  for (const Trial& trial : trials_of(subject, {}, level)) forms.push_back(trial.form);
  return forms;
}

TEST(Trials, AGpuKernelAlwaysMeetsABusyStreamAndAtDeepALargeTensor) {
  EXPECT_THAT(forms_for(Views::none, Level::quick), Contains(Form::busy));
  EXPECT_THAT(forms_for(Views::none, Level::full), Not(Contains(Form::large)));
  EXPECT_THAT(forms_for(Views::none, Level::deep), Contains(Form::large));
}

TEST(Trials, ViewsMayComeWithoutMisalignedStarts) {
  EXPECT_THAT(forms_for(Views::strided, Level::quick),
              IsSupersetOf({Form::misaligned, Form::half_aligned, Form::stepped}));
  const std::vector<Form> aligned = forms_for(Views::strided_but_aligned, Level::quick);
  EXPECT_THAT(aligned, Contains(Form::stepped));
  EXPECT_THAT(aligned, Not(Contains(Form::misaligned)));
  EXPECT_THAT(aligned, Not(Contains(Form::half_aligned)));
}

}  // namespace
}  // namespace halfcheck::verify
