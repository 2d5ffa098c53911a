#pragma once

#include <string>

#include "verify/report/gates/diff.hpp"

namespace halfcheck::verify {

/// Any bytes as the text or the attribute of an XML or HTML element.
std::string escaped(const std::string& text);

/// `changes` is how the run differs from its baseline, if it does.
std::string to_junit(const Report& report, ExitStatus status, const std::string& changes);

/// One page that needs no other file.
std::string to_html(const Report& report, ExitStatus status, const std::string& changes);

// The same with the verdict of a comparison, in which `report` is the later one.
std::string to_junit(const Report& report, const Difference& difference);
std::string to_html(const Report& report, const Difference& difference);

}  // namespace halfcheck::verify
