#include "cupola/exec/for_each.hpp"
#include "cupola/exec/reduce.hpp"
#include "learn/select_features/pick.hpp"

namespace cupola::learn::select {
namespace {

using exec::Backend;

/// Counts every feature against one pivot after another.
class Counter {
 public:
  Counter(Backend on, const Plan& plan, const PackedTable& table, Array<Index> n_log_n)
      : on_(on), buffer_bytes_(plan.buffer_bytes), n_log_n_(std::move(n_log_n)) {
    std::vector<const Shelf*> resident;
    Index features = 0;
    for (const Shelf& shelf : table.shelves) {
      (shelf.resident ? resident : streamed_).push_back(&shelf);
      features += std::ssize(shelf.columns);
    }
    places_.resize(features);
    for (const Shelf& shelf : table.shelves) {
      for (Index column = 0; column < std::ssize(shelf.columns); ++column) {
        places_[shelf.columns[column].feature] = {&shelf, column};
      }
    }
    resident_ = gather_kinds(on, resident);
    sums_ = Array<Sums>(features);
  }

  /// The sums against that feature, or against a constant for -1. Valid until the next call.
  View<const Sums> against(Index feature, Classes& classes) {
    const Place place = feature < 0 ? Place{} : places_[feature];
    Pivot pivot = PivotKernels<Backend>::unpack(on_, classes, place.shelf, place.column);
    const CountJob job{n_log_n_.read(on_), sums_.write(on_), buffer_bytes_};
    for (const Kind& kind : resident_) {
      count(on_, kind, pivot, job);
    }
    for (const Shelf* shelf : streamed_) {
      for (const Kind& kind : gather_kinds(on_, {shelf})) {
        count(on_, kind, pivot, job);
      }
      shelf->bytes.evict(on_.device());
    }
    return job.sums;
  }

 private:
  struct Place {
    const Shelf* shelf = nullptr;
    Index column = 0;
  };

  Backend on_;
  Index buffer_bytes_;
  Array<Index> n_log_n_;
  std::vector<Kind> resident_;
  std::vector<const Shelf*> streamed_;
  std::vector<Place> places_;
  Array<Sums> sums_;
};

struct Candidate {
  Index alone;  ///< The sum of T over its own levels.
  double relevance;
  double total;  ///< Of its terms so far.
  double score;  ///< `taken` once it is picked.
};

constexpr double taken = -HUGE_VAL;

struct Pick {
  Index feature;
  double score;
};

Array<Index> tabulate(Backend on, Index rows, Precision precision) {
  Array<Index> result(rows + 1);
  const View<Index> table = result.write(on);
  const int fraction = fraction_bits(precision, rows);
  exec::for_each(on, table.size(),
                 [=] CUPOLA_FN(Index n) { table[n] = n_log_n(n, precision, fraction); });
  return result;
}

/// From the table itself, so that terms which cancel on paper cancel exactly.
Information information_of(Backend on, View<const Index> table, const Classes& classes,
                           Precision precision) {
  const Array<std::int32_t> class_starts(classes.starts);
  const View<const std::int32_t> starts = class_starts.read(on);
  const Index rows = classes.rows();
  const Sums sums = exec::reduce(
      on, classes.count(), Sums{},
      [=] CUPOLA_FN(Index label) {
        return Sums{label == 0 ? table[rows] : 0, table[starts[label + 1] - starts[label]], 0};
      },
      exec::Plus{});
  return {sums.pair, sums.triple,
          std::ldexp(1 / static_cast<double>(rows), -fraction_bits(precision, rows))};
}

/// Scores each feature by its relevance, from its sums against a constant.
void start(Backend on, View<const Sums> sums, Information information, View<Candidate> candidates,
           Selection& selection) {
  selection.relevance = Array<double>(sums.size());
  selection.levels = Array<std::int32_t>(sums.size());
  const View<double> relevance = selection.relevance.write(on);
  const View<std::int32_t> levels = selection.levels.write(on);
  exec::for_each(on, sums.size(), [=] CUPOLA_FN(Index f) {
    relevance[f] = information.about_target(sums[f]);
    levels[f] = static_cast<std::int32_t>(sums[f].occupied);
    candidates[f] = {sums[f].pair, relevance[f], 0, relevance[f]};
  });
}

/// Adds the terms of `last`, which is pick number `picked`.
void rescore(Backend on, View<const Sums> sums, Information information, Criterion criterion,
             Index last, Index picked, View<Candidate> candidates) {
  exec::for_each(on, sums.size(), [=] CUPOLA_FN(Index f) {
    Candidate& own = candidates[f];
    own.total += information.term(criterion, sums[f], own.alone, candidates[last].alone);
    const bool available = f != last && own.score > -DBL_MAX;
    own.score = available ? score(criterion, own.relevance, own.total, picked) : taken;
  });
}

Pick best_of(Backend on, View<const Candidate> candidates) {
  Array<double> highest(1);
  const View<double> best = highest.write(on);
  exec::reduce_to(
      on, best, candidates.size(), taken, [=] CUPOLA_FN(Index f) { return candidates[f].score; },
      exec::Greatest{});
  const Pick none{candidates.size(), 0};
  return exec::reduce(
      on, candidates.size(), none,
      [=] CUPOLA_FN(Index f) {
        return ties_with(candidates[f].score, best[0]) ? Pick{f, candidates[f].score} : none;
      },
      [] CUPOLA_FN(const Pick& a, const Pick& b) { return a.feature < b.feature ? a : b; });
}

}  // namespace

void pick_features(Backend on, const Plan& plan, const PackedTable& table, Classes& classes,
                   Index k, const SelectOptions& options, Selection& selection) {
  const Array<Index> n_log_n = tabulate(on, plan.rows, options.precision);
  const Information information = information_of(on, n_log_n.read(on), classes, options.precision);
  Counter counter(on, plan, table, n_log_n);

  on.context().report("selecting", 0, k);
  const View<const Sums> alone = counter.against(-1, classes);
  Array<Candidate> all_candidates(alone.size());
  const View<Candidate> candidates = all_candidates.write(on);
  start(on, alone, information, candidates, selection);

  // mRMR's terms do not involve the target.
  Classes one_class{{0, classes.starts.back()}, {}};
  Classes& counted = options.method == Criterion::mrmr ? one_class : classes;

  std::vector<Index> indices;
  std::vector<double> scores;
  for (Index picked = 0; picked < k; ++picked) {
    if (picked > 0) {
      rescore(on, counter.against(indices.back(), counted), information, options.method,
              indices.back(), picked, candidates);
    }
    const Pick pick = best_of(on, candidates);
    indices.push_back(pick.feature);
    scores.push_back(pick.score);
    on.context().report("selecting", picked + 1, k);
  }
  selection.indices = Array<Index>(indices);
  selection.scores = Array<double>(scores);
}

}  // namespace cupola::learn::select
