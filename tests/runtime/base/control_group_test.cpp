#include "runtime/base/control_group.hpp"

#include "extension/temporary_folder.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {
namespace {

TEST_CASE("the least memory limit of a control group and those above it counts") {
    const TemporaryFolder root;
    CHECK(control_group_memory_limit(root.path()) == SIZE_MAX);

    SECTION("a job under Slurm, in version 2") {
        root.write("proc/self/cgroup", "0::/slurm/job_7/step:0\n");
        root.write("sys/fs/cgroup/slurm/memory.max", "9000\n");
        root.write("sys/fs/cgroup/slurm/job_7/memory.max", "4000\n");
        root.write("sys/fs/cgroup/slurm/job_7/step:0/memory.max", "max\n");
        root.write("sys/fs/cgroup/slurm/job_8/memory.max", "1000\n");
    }
    SECTION("a container, which sees its own group as the root") {
        root.write("proc/self/cgroup", "0::/\n");
        root.write("sys/fs/cgroup/memory.max", "4000\n");
    }
    SECTION("version 1") {
        root.write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/job\n0::/\n");
        root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
        root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4000\n");
        root.write("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1000\n");
    }
    CHECK(control_group_memory_limit(root.path()) == 4000);
}

}  // namespace
}  // namespace hugrun::test
