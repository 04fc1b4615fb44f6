#include "io/input_file.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <libdeflate.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "io/pages.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

namespace fs = std::filesystem;

struct Descriptor {
  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) {
      close(number);
    }
  }

  int number;
};

[[noreturn]] void refuse_to_read(const std::string& name) {
  const std::string reason = errno == ENOENT   ? "there is no such file; check the name"
                             : errno == EISDIR ? "it is a folder; name a file in it"
                                               : std::generic_category().message(errno);
  throw FileError(fmt::format("cannot read {}: {}", name, reason));
}

std::span<char> room_in(Pages& pages, const std::string& name) {
  const std::span<char> room = pages.room();
  if (room.empty()) {
    throw OutOfMemory(
        fmt::format("{}: no memory is left after {} bytes; save it as a plain file and read that",
                    name, pages.bytes().size()));
  }
  return room;
}

void read_stream(Context& context, int descriptor, Pages& pages, const std::string& name) {
  constexpr int patience_milliseconds = 100;  // A silent pipe must not hold off Ctrl-C.
  while (true) {
    context.report("reading", std::ssize(pages.bytes()), 0);
    pollfd waiting{descriptor, POLLIN, 0};
    if (poll(&waiting, 1, patience_milliseconds) <= 0) {
      continue;
    }
    const std::span<char> room = room_in(pages, name);
    const ssize_t count = read(descriptor, room.data(), room.size());
    if (count == 0) {
      return;
    }
    if (count > 0) {
      pages.grow(count);
    } else if (errno != EINTR && errno != EAGAIN) {
      refuse_to_read(name);
    }
  }
}

using Reader = std::unique_ptr<archive, decltype(&archive_read_free)>;

/// The filters are listed because libarchive runs other programs for some of the rest.
Reader make_reader() {
  Reader reader(archive_read_new(), archive_read_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_bzip2(reader.get());
  archive_read_support_filter_xz(reader.get());
  archive_read_support_filter_zstd(reader.get());
  archive_read_support_format_zip(reader.get());
  archive_read_support_format_empty(reader.get());
  archive_read_support_format_raw(reader.get());
  return reader;
}

/// A name that is not ASCII has none in the C locale.
std::string_view name_of(archive_entry* entry) {
  const char* name = archive_entry_pathname(entry);
  return name != nullptr ? name : "";
}

/// Folders, and the attributes that macOS adds to a zip file.
bool is_packaging(archive_entry* entry) {
  return archive_entry_filetype(entry) == AE_IFDIR || name_of(entry).starts_with("__MACOSX/");
}

/// libarchive skips gzip's checksum. The file's last words give it, and the length that it covers:
/// everything, unless several streams were joined.
bool fails_gzip_checksum(std::string_view packed, std::string_view unpacked) {
  struct {
    std::uint32_t checksum;
    std::uint32_t length;
  } trailer{};
  std::memcpy(&trailer, packed.end() - sizeof(trailer), sizeof(trailer));
  return trailer.length == static_cast<std::uint32_t>(unpacked.size()) &&
         trailer.checksum != libdeflate_crc32(0, unpacked.data(), unpacked.size());
}

std::string extension_of(const fs::path& path) {
  constexpr std::array compressed{".gz", ".bz2", ".xz", ".zst", ".zstd", ".zip"};
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(), lower_case);
  return std::ranges::count(compressed, extension) > 0 ? extension_of(path.stem()) : extension;
}

}  // namespace

InputFile::InputFile(Context& context, const fs::path& path)
    : name_(path == "-" ? "standard input" : printable(path.string())),
      pages_(std::make_shared<Pages>()) {
  load(context, path);
  fs::path inner_name = path;
  if (!pages_->bytes().empty()) {
    decompress(context, inner_name);
  }
  bytes_ = pages_->bytes();
  extension_ = extension_of(inner_name);
}

void InputFile::load(Context& context, const fs::path& path) {
  // Without O_NONBLOCK, opening a FIFO waits for its writer and cannot be cancelled.
  const Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status = {};
  if (file.number < 0 || fstat(file.number, &status) != 0) {
    refuse_to_read(name_);
  }
  const bool is_whole_file = S_ISREG(status.st_mode) && lseek(file.number, 0, SEEK_CUR) == 0;
  if (!is_whole_file || !pages_->map(file.number, status.st_size)) {
    read_stream(context, file.number, *pages_, name_);
  }
}

void InputFile::decompress(Context& context, fs::path& inner_name) {
  const std::shared_ptr<Pages> packed = pages_;
  const std::string_view source = packed->bytes();
  const Reader reader = make_reader();
  const auto checked = [&](Index status) {
    if (status < 0) {
      const char* reason = archive_error_string(reader.get());
      refuse(fmt::format("it is cut short or damaged ({}); copy or compress it again",
                         printable(reason != nullptr ? reason : "cannot decompress")));
    }
    return status;
  };
  archive_entry* entry = nullptr;
  const auto next_file = [&] {
    int status = ARCHIVE_OK;
    do {
      status = archive_read_next_header(reader.get(), &entry);
    } while (status == ARCHIVE_OK && is_packaging(entry));
    return status == ARCHIVE_WARN || checked(status) == ARCHIVE_OK;
  };

  checked(archive_read_open_memory(reader.get(), source.data(), source.size()));
  const bool has_file = next_file();
  const bool is_zip =
      (archive_format(reader.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
  if (!is_zip && archive_filter_code(reader.get(), 0) == ARCHIVE_FILTER_NONE) {
    return;
  }
  pages_ = std::make_shared<Pages>();
  if (!has_file) {
    return;
  }
  if (is_zip) {
    inner_name = name_of(entry);
  }
  for (Index count = 1; count > 0; pages_->grow(count)) {
    context.report("reading", archive_filter_bytes(reader.get(), -1), std::ssize(source));
    const std::span<char> room = room_in(*pages_, name_);
    count = checked(archive_read_data(reader.get(), room.data(), room.size()));
  }
  if (!is_zip && archive_filter_count(reader.get()) == 2 &&
      archive_filter_code(reader.get(), 0) == ARCHIVE_FILTER_GZIP &&
      fails_gzip_checksum(source, pages_->bytes())) {
    refuse("it is damaged (its checksum is wrong); copy or compress it again");
  }
  if (is_zip && next_file()) {
    refuse(
        "it is a workbook or an archive of several files; save the sheet as CSV UTF-8, or unpack "
        "the file that you want");
  }
}

std::shared_ptr<const void> InputFile::owner() const {
  return pages_;
}

void InputFile::release(std::string_view part) const {
  pages_->release(part);
}

void InputFile::refuse(std::string_view problem) const {
  throw InvalidInput(fmt::format("{}: {}", name_, problem));
}

void InputFile::refuse(const char* where, std::string_view problem) const {
  const Index breaks =
      std::max(std::count(bytes_.begin(), where, '\n'), std::count(bytes_.begin(), where, '\r'));
  throw InvalidInput(fmt::format("{}, line {}: {}", name_, breaks + 1, problem));
}

}  // namespace cupola::io
