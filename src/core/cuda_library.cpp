#include "cupola/core/cuda_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <vector>

#include "cupola/core/error.hpp"

namespace cupola {
namespace {

namespace fs = std::filesystem;

constexpr int cuda_major = CUPOLA_CUDA_MAJOR;

struct Known {
  const char* stem;
  int version;
  const char* wheel;  ///< Null for a library of the driver's.
};

constexpr std::array<Known, choices(CudaLibrary{}).size()> known{{
    {"cublas", cuda_major, "cublas"},
    {"cusolver", cuda_major - 1, "cusolver"},
    {"cufft", cuda_major - 1, "cufft"},
    {"cusparse", 12, "cusparse"},
    {"nvrtc", cuda_major, "cuda_nvrtc"},
    {"nvidia-ml", 1, nullptr},
}};

/// The empty folder stands for the loader's own search.
std::vector<fs::path> folders_for(const Known& library) {
  std::vector<fs::path> folders{""};
  if (library.wheel == nullptr) {
    return folders;
  }
  Dl_info self{};
  if (dladdr(known.data(), &self) != 0) {
    // In a wheel this library is site-packages/cupola/libcupola.so.
    const fs::path wheels = fs::path(self.dli_fname).parent_path() / "../nvidia";
    folders.push_back(wheels / fmt::format("cu{}", cuda_major) / "lib");
    folders.push_back(wheels / library.wheel / "lib");
  }
  if (const char* home = std::getenv("CUDA_HOME"); home != nullptr && *home != '\0') {
    folders.push_back(fs::path(home) / "lib64");
  }
  folders.emplace_back("/usr/local/cuda/lib64");
  return folders;
}

std::string remedy(const Known& library) {
  if (library.wheel == nullptr) {
    return "it comes with the NVIDIA driver";
  }
  return fmt::format(
      "install the CUDA {0} toolkit and set CUDA_HOME, or pip install 'cuda-toolkit[{1}]=={0}.*'",
      cuda_major, library.stem);
}

struct Opened {
  void* handle = nullptr;
  LibraryStatus status;
};

Opened open_library(const Known& library) {
  const std::string file = fmt::format("lib{}.so.{}", library.stem, library.version);
  std::string cause = file + " was not found";
  for (const fs::path& folder : folders_for(library)) {
    const fs::path path = folder / file;
    if (void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
      link_map* loaded = nullptr;
      dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
      return {handle, {fs::path(loaded->l_name).lexically_normal(), ""}};
    }
    if (std::error_code ignored; !folder.empty() && fs::exists(path, ignored)) {
      cause = dlerror();
    }
  }
  return {nullptr, {"", fmt::format("{}; {}", cause, remedy(library))}};
}

Opened opened(CudaLibrary library) {
  static std::mutex mutex;
  static std::array<Opened, known.size()> libraries;
  const std::scoped_lock lock(mutex);
  const auto position = static_cast<std::size_t>(library);
  if (libraries.at(position).handle == nullptr) {
    libraries[position] = open_library(known[position]);
  }
  return libraries[position];
}

}  // namespace

LibraryStatus locate(CudaLibrary library) {
  return opened(library).status;
}

void* library_symbol(CudaLibrary library, const char* name) {
  const auto [handle, status] = opened(library);
  const char* title = choices(library)[static_cast<std::size_t>(library)];
  if (handle == nullptr) {
    throw DeviceError(fmt::format("{} is needed, but {}", title, status.problem));
  }
  void* symbol = dlsym(handle, name);
  if (symbol == nullptr) {
    throw DeviceError(fmt::format("{} has no {}; install a newer {}", status.path, name, title));
  }
  return symbol;
}

}  // namespace cupola
