#include "io/tables/traits.hpp"

namespace cupola::io {

Traits traits_of(const Number& number) {
  using namespace trait;
  const long double value = number.value;
  if (std::abs(value) < exact_limit) {
    return traits_of(static_cast<double>(value));
  }
  if (!number.is_whole) {
    return present | not_integer | not_float | real;
  }
  const Traits wide = present | long_whole | not_float | (not_integer & ~(not_int64 | not_uint64));
  return wide | (value >= -0x1p63L && value < 0x1p63L ? 0 : not_int64) |
         (value >= 0 && value < 0x1p64L ? 0 : not_uint64);
}

Storage narrowest_storage(Traits traits) {
  using namespace trait;
  constexpr Storage labels{Storage::Kind::labels, dtype_of<std::int32_t>};
  constexpr std::pair<Traits, DType> types[] = {
      {not_uint8, dtype_of<std::uint8_t>},   {not_int8, dtype_of<std::int8_t>},
      {not_uint16, dtype_of<std::uint16_t>}, {not_int16, dtype_of<std::int16_t>},
      {not_int32, dtype_of<std::int32_t>},   {not_int64, dtype_of<std::int64_t>},
      {not_uint64, dtype_of<std::uint64_t>}, {not_float, dtype_of<float>}};
  if ((traits & text) != 0) {
    return labels;
  }
  for (const auto& [objection, type] : types) {
    if ((traits & objection) == 0) {
      return {Storage::Kind::numbers, type};
    }
  }
  // Long identifiers, some missing or past 64 bits, stay distinct only as text.
  const bool are_identifiers = (traits & (long_whole | real)) == long_whole;
  return are_identifiers ? labels : Storage{Storage::Kind::numbers, dtype_of<double>};
}

}  // namespace cupola::io
