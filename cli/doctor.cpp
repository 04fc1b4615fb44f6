#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cupola/core/cuda_library.hpp"
#include "cupola/core/system.hpp"
#include "cupola/core/tuning.hpp"
#include "support/job.hpp"
#include "support/python.hpp"

namespace cupola::cli {
namespace {

using Json = nlohmann::ordered_json;

/// The findings, in both forms.
struct Report {
  Json json;
  std::string text;

  void say(std::string_view topic, std::string_view finding) {
    text += fmt::format("{:<10}{}\n", topic, finding);
  }
};

void examine_cpu(Report& report) {
  const char* in_use = choices(Simd{}).at(static_cast<std::size_t>(simd()));
  const char* best = choices(Simd{}).at(static_cast<std::size_t>(supported_simd()));
  const int threads = Context({.device = "cpu"}).threads();
  report.json["cpu"] = {
      {"name", cpu_name()}, {"simd", in_use}, {"supported_simd", best}, {"threads", threads}};
  report.say("CPU", cpu_name());
  report.say("SIMD",
             simd() == supported_simd() ? in_use : fmt::format("{} (has {})", in_use, best));
  report.say("threads", std::to_string(threads));
}

void examine_gpus(Report& report) {
  const CudaInfo& cuda = cuda_info();
  report.json["cuda"] = {
      {"toolkit", cuda.toolkit}, {"driver", cuda.driver}, {"problem", cuda.problem}};
  report.say("build", cuda.toolkit.empty() ? "without CUDA" : "CUDA " + cuda.toolkit);
  report.say("driver", cuda.driver.empty() ? "none in use" : "runs CUDA up to " + cuda.driver);
  if (cuda.gpus.empty()) {
    report.say("GPU", "none: " + cuda.problem);
  }
  Json& gpus = report.json["gpus"] = Json::array();
  for (const GpuInfo& gpu : cuda.gpus) {
    const std::string device = to_string(Device::cuda(static_cast<int>(gpus.size())));
    const std::string capability = fmt::format("{}.{}", gpu.capability / 10, gpu.capability % 10);
    gpus.push_back({{"device", device},
                    {"name", gpu.name},
                    {"capability", capability},
                    {"multiprocessors", gpu.multiprocessors},
                    {"memory_bytes", gpu.memory_bytes}});
    report.say(device, fmt::format("{}, compute capability {}, {} multiprocessors, {:.1f} GiB",
                                   gpu.name, capability, gpu.multiprocessors,
                                   static_cast<double>(gpu.memory_bytes) * 0x1p-30));
  }
}

void examine_libraries(Report& report) {
  constexpr auto names = choices(CudaLibrary{});
  for (std::size_t position = 0; position < names.size(); ++position) {
    const auto [path, problem] = locate(static_cast<CudaLibrary>(position));
    report.json["libraries"][names[position]] = {{"path", path}, {"problem", problem}};
    report.say(names[position], path.empty() ? "missing: " + problem : path);
  }
}

void examine_python(Report& report) {
  const std::string problem = run_python({"--version"});
  report.json["python"] = {{"path", find_python()}, {"problem", problem}};
  report.say("Python", problem.empty() ? find_python() : "no plots: " + problem);
}

void run(Job& job) {
  Report report;
  report.json["version"] = version();
  report.say("version", version());
  examine_cpu(report);
  examine_gpus(report);
  examine_libraries(report);
  examine_python(report);
  print(job.wants_json() ? report.json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'
                         : report.text);
}

const Registration registration{
    {.name = "doctor",
     .group = "General",
     .summary = "Show the CPU, the GPUs and the libraries found, and how to get what is missing.",
     .abilities = Abilities::json,
     .run = run}};

}  // namespace
}  // namespace cupola::cli
