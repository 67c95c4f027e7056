// Ordered statistics decoding by one block. ../osd.hpp explains it, and makes the same choices.

namespace hugrun::decoders {

class OrderedStatistics {
  public:
    __device__ explicit OrderedStatistics(const Task& task) : task(task) {}

    /// Replaces the solution, unless no faults give the syndrome. It may overwrite beliefs and messages.
    __device__ bool solve() {
        sort_by_belief();
        const unsigned spare_count = eliminate();
        if (!is_explained()) return false;
        const unsigned choice = task.schedule.osd == Osd::Zero ? kNone : best_choice(spare_count);
        clear_solution(task);
        if (choice != kNone && threadIdx.x == 0)
            for_each_forced(choice, spare_count, [&](unsigned fault) { add_to_solution(task, fault); });
        HUGRUN_EACH(word, task.stride) {
            unsigned bits = row_of(rows)[word];
            if (choice != kNone)
                for_each_forced(choice, spare_count, [&](unsigned fault) { bits ^= reduce(fault, word); });
            for (; bits != 0; bits &= bits - 1) add_to_solution(task, pivots[32 * word + __ffs(bits) - 1]);
        }
        return true;
    }

  private:
    using Key = unsigned long long;
    static constexpr unsigned kNone = ~0U;

    __device__ unsigned* row_of(unsigned row) const { return reduced + row * task.stride; }

    /// One word of the fault's column.
    __device__ unsigned reduce(unsigned fault, unsigned word) const {
        unsigned bits = 0;
        for (unsigned i = task.starts[fault]; i < task.starts[fault + 1]; ++i)
            bits ^= row_of(task.detectors_of[i])[word];
        return bits;
    }

    /// A bitonic sort.
    __device__ void sort_by_belief() {
        const float* const beliefs = room<float, kBeliefsAreShared>(task, task.rooms.beliefs);
        HUGRUN_EACH(place, task.key_count) {
            if (place >= task.faults.count) {
                keys[place] = ~Key{0};
                continue;
            }
            const unsigned bits = task.schedule.orders_by_least ? unsigned(keys[place])
                                                                : unsigned(__float_as_int(beliefs[place]));
            keys[place] = Key{bits >> 31 ? ~bits : bits | 1U << 31} << 32 | task.faults.at[place];
        }
        __syncthreads();
        for (unsigned size = 2; size <= task.key_count; size *= 2) {
            for (unsigned gap = size / 2; gap > 0; gap /= 2) {
                HUGRUN_EACH(pair, task.key_count / 2) {
                    const unsigned low = 2 * pair - (pair & (gap - 1));
                    const Key a = keys[low];
                    const Key b = keys[low + gap];
                    if ((a > b) != ((low & size) == 0)) continue;
                    keys[low] = b;
                    keys[low + gap] = a;
                }
                __syncthreads();
            }
        }
    }

    __device__ bool is_explained() const {
        bool is_unmet = false;
        HUGRUN_EACH(word, task.stride) is_unmet |= (row_of(rows)[word] & ~has_pivot[word]) != 0;
        return !__syncthreads_or(is_unmet);
    }

    /// Each step tests as many faults as there are threads for, and pivots on the first that is independent.
    /// Returns the number of spares.
    __device__ unsigned eliminate() {
        const unsigned* const syndrome = room<unsigned>(task, task.rooms.syndrome);
        HUGRUN_EACH(i, (rows + 1) * task.stride) {
            const unsigned row = i / task.stride;
            const unsigned word = i % task.stride;
            reduced[i] = row < rows                   ? unsigned(word == row / 32) << row % 32
                         : word < task.syndrome_words ? syndrome[word]
                                                      : 0;
        }
        HUGRUN_EACH(word, task.stride) has_pivot[word] = 0;
        __syncthreads();
        unsigned rank = 0;
        for (unsigned next = 0; next < task.faults.count;) {
            const unsigned tested = min(task.faults.count - next, max(blockDim.x / task.stride, 1U));
            unsigned first = kNone;
            HUGRUN_EACH(i, tested * task.stride) {
                const unsigned word = i % task.stride;
                const unsigned bits = reduce(unsigned(keys[next + i / task.stride]), word) & ~has_pivot[word];
                if (bits != 0) first = min(first, 32 * i + __ffs(bits) - 1);
            }
            first = least_of_all(first, kNone);
            const unsigned passed = first == kNone ? tested : first / 32 / task.stride;
            HUGRUN_EACH(i, passed) spares[next + i - rank] = unsigned(keys[next + i]);
            next += passed;
            if (first == kNone) continue;
            pivot(unsigned(keys[next++]), first % (32 * task.stride));
            ++rank;
            if (task.schedule.osd == Osd::Zero && is_explained()) break;
        }
        __syncthreads();
        return task.faults.count - rank;
    }

    __device__ void pivot(unsigned fault, unsigned row) {
        HUGRUN_EACH(word, task.stride)
        column[word] = reduce(fault, word) ^ unsigned(word == row / 32) << row % 32;
        if (threadIdx.x == 0) {
            pivots[row] = fault;
            has_pivot[row / 32] |= 1U << row % 32;
        }
        __syncthreads();
        HUGRUN_EACH(other, rows + 1) {
            if (!bit_at(row_of(other), row)) continue;
            for (unsigned word = 0; word < task.stride; ++word) row_of(other)[word] ^= column[word];
        }
        __syncthreads();
    }

    /// Choices are numbered in the order in which ties are broken.
    template <class Visit>
    __device__ void for_each_forced(unsigned choice, unsigned spare_count, Visit visit) const {
        if (task.schedule.osd == Osd::Exhaustive) {
            for (; choice != 0; choice &= choice - 1) visit(spares[__ffs(choice) - 1]);
        } else if (choice < spare_count) {
            visit(spares[choice]);
        } else {
            const unsigned few = min(task.schedule.osd_order, spare_count);
            unsigned first = 0;
            for (choice -= spare_count; choice >= few - first - 1; ++first) choice -= few - first - 1;
            visit(spares[first]);
            visit(spares[first + 1 + choice]);
        }
    }

    __device__ unsigned best_choice(unsigned spare_count) {
        HUGRUN_EACH(row, rows) {
            if (bit_at(has_pivot, row))
                changes[row] = task.weights[pivots[row]] * (bit_at(row_of(rows), row) ? -1 : 1);
        }
        __syncthreads();
        const unsigned few = min(task.schedule.osd_order, spare_count);
        long long least = 0;
        unsigned best = kNone;
        HUGRUN_EACH(choice,
                    task.schedule.osd == Osd::Exhaustive ? 1U << few : spare_count + few * (few - 1) / 2) {
            long long change = 0;
            for_each_forced(choice, spare_count, [&](unsigned fault) { change += task.weights[fault]; });
            for (unsigned word = 0; word < task.stride; ++word) {
                unsigned bits = 0;
                for_each_forced(choice, spare_count, [&](unsigned fault) { bits ^= reduce(fault, word); });
                for (; bits != 0; bits &= bits - 1) change += changes[32 * word + __ffs(bits) - 1];
            }
            if (change >= least) continue;
            least = change;
            best = choice;
        }
        return least_of_all(least_of_all(least, 0LL) == least ? best : kNone, kNone);
    }

    const Task& task;
    const unsigned rows = task.detectors.count;
    unsigned* const reduced = room<unsigned, kOsdIsShared>(task, task.rooms.reduced);
    unsigned* const column = room<unsigned, kOsdIsShared>(task, task.rooms.column);
    unsigned* const has_pivot = room<unsigned, kOsdIsShared>(task, task.rooms.has_pivot);
    unsigned* const pivots = room<unsigned, kOsdIsShared>(task, task.rooms.pivots);
    int* const changes = room<int, kOsdIsShared>(task, task.rooms.changes);
    Key* const keys = room<Key>(task, task.rooms.keys);
    unsigned* const spares = room<unsigned>(task, task.rooms.spares);
};

}  // namespace hugrun::decoders
