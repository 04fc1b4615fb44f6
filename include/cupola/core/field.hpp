#pragma once

#include <array>
#include <tuple>

namespace cupola {

/// One row of the table that describes a struct of options or results. The struct lists them in
/// `static constexpr auto fields()`; record.hpp turns that into flags, keywords and files.
///
/// A member may be a bool, an integer, a real or complex double, a string, a vector of strings, a
/// `Device`, an `Array`, or an enum that counts from 0 and has a `choices(Enum)` naming its values.
template <class Owner, class Member>
struct Field {
  const char* name;
  Member Owner::* member;
  const char* help;
};

template <class Owner, class Member>
Field(const char*, Member Owner::*, const char*) -> Field<Owner, Member>;

}  // namespace cupola
