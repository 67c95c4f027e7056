#pragma once

#include "hugrun/runtime/program.hpp"
#include "hugrun/runtime/survey.hpp"

/// test_gpu defines the first two for the host back end and any GPU, and test_cuda for the stand-in driver.
namespace hugrun::test {

std::vector<Device> devices();
/// Comes before modules are loaded.
void expect_modules(std::span<const GpuModuleNeed> modules, bool resident);

/// From the first call, builds go to this folder, which lasts as long as the process.
const std::string& process_cache();

/// Builds go to this folder instead while it lasts.
class CacheIn {
  public:
    explicit CacheIn(const std::string& folder);
    CacheIn(const CacheIn&) = delete;
    CacheIn& operator=(const CacheIn&) = delete;
    ~CacheIn();

  private:
    std::string earlier_;
};

Program load(const Graph& graph, const CompileOptions& options);

}  // namespace hugrun::test
