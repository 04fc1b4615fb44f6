#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <exception>

#include "cupola/io/output_file.hpp"
#include "cupola/io/records.hpp"
#include "io/npy_format.hpp"

namespace cupola::io {
namespace {

constexpr Index format_version = 1;

/// A zip file of uncompressed arrays. Its members carry no time, so that it is reproducible.
class NpzWriter {
 public:
  explicit NpzWriter(const std::filesystem::path& path) : file_(path) {
    check(archive_write_set_format_zip(zip_.get()));
    check(archive_write_zip_set_compression_store(zip_.get()));
    check(archive_write_set_bytes_in_last_block(zip_.get(), 1));
    check(archive_write_open(zip_.get(), this, nullptr, on_write, nullptr));
  }

  template <class Number>
    requires std::is_arithmetic_v<Number> || std::is_same_v<Number, std::complex<double>>
  void add(const std::string& name, Number value) {
    add_tensor(name, Tensor(&value, dtype_of<Number>, {}));
  }

  void add(const std::string& name, const AnyArray& array) {
    const Tensor tensor = array.read();
    const bool is_unset = tensor.data == nullptr && tensor.rank() == 0;
    add_tensor(name, is_unset ? Tensor(nullptr, tensor.type, {0}) : tensor);
  }

  void add(const std::string& name, const std::string& text) { add_texts(name, {text}, {}); }

  void add(const std::string& name, const std::vector<std::string>& texts) {
    add_texts(name, texts, {std::ssize(texts)});
  }

  void commit() {
    check(archive_write_close(zip_.get()));
    file_.commit();
  }

 private:
  void add_tensor(const std::string& name, const Tensor& tensor) {
    begin(name, npy_header(npy_type_code(tensor.type), tensor.shape),
          tensor.size() * tensor.type.bytes);
    write_elements(tensor, [&](std::string_view bytes) { write(bytes); });
  }

  void add_texts(const std::string& name, const std::vector<std::string>& texts,
                 const std::vector<Index>& shape) {
    Index width = 1;
    for (const std::string& text : texts) {
      width = std::max(width, std::ssize(text));
    }
    begin(name, npy_header(fmt::format("|S{}", width), shape), width * std::ssize(texts));
    for (std::string text : texts) {
      text.resize(width);
      write(text);
    }
  }

  void begin(const std::string& name, std::string_view header, Index element_bytes) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), (name + ".npy").c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(header) + element_bytes);
    check(archive_write_header(zip_.get(), entry.get()));
    write(header);
  }

  void write(std::string_view bytes) {
    while (!bytes.empty()) {  // One call takes at most 2 GiB.
      bytes.remove_prefix(check(archive_write_data(zip_.get(), bytes.data(), bytes.size())));
    }
  }

  /// An exception must not pass through libarchive's C frames, so `check` throws it later.
  static la_ssize_t on_write(archive* /*unused*/, void* state, const void* data, std::size_t size) {
    auto& writer = *static_cast<NpzWriter*>(state);
    try {
      writer.file_.write({static_cast<const char*>(data), size});
    } catch (...) {
      writer.failure_ = std::current_exception();
    }
    return static_cast<la_ssize_t>(size);
  }

  Index check(Index status) const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    if (status < 0) {
      const char* reason = archive_error_string(zip_.get());
      throw FileError(
          fmt::format("cannot make a .npz archive: {}", reason != nullptr ? reason : ""));
    }
    return status;
  }

  OutputFile file_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, decltype(&archive_write_free)> zip_{archive_write_new(),
                                                               archive_write_free};
};

}  // namespace

void write_npz(const std::filesystem::path& path, std::string_view title, const Record& record) {
  NpzWriter writer(path);
  writer.add("cupola_format", format_version);
  writer.add("cupola_title", std::string(title));
  for (const Entry& entry : record) {
    std::visit([&](const auto& value) { writer.add(entry.name, value); }, entry.value);
  }
  writer.commit();
}

}  // namespace cupola::io
