#include "runtime/ops/list_tree.hpp"

#include <random>
#include <set>

#include "tests/support/test.hpp"

namespace hugrun::test {
namespace {

using ops::ListTree;
using vm::Store;

struct OneShot {
    OneShot() { lanes.start(0, 1); }

    void collect(const lanes::Cells& roots) {
        store.mark(roots);
        store.sweep();
    }

    lanes::Pool pool;
    lanes::Lanes lanes{pool};
    Store store{lanes};
};

TEST_CASE("every kept version of a list stays as a vector's copy does, through collections") {
    const std::size_t width = GENERATE(1, 3);
    OneShot shot;
    const ListTree tree(shot.store, width);
    std::mt19937_64 random(width);
    lanes::Cells lists{std::vector<Word>(6, ListTree::kEmpty)};
    std::vector<std::vector<Word>> expected(6);
    for (int step = 1; step <= 20'000; ++step) {
        const std::size_t which = random() % 3 == 0 ? random() % 6 : 0;
        Word& list = lists.words[which];
        std::vector<Word>& model = expected[which];
        const Word value = random();
        const std::vector<Word> item(width, value);
        const std::uint64_t choice = random() % 100;
        if (choice < 55 || model.empty()) {
            const std::size_t index = choice == 0 ? random() % (model.size() + 1) : model.size();
            list = tree.inserted(list, index, item.data());
            model.insert(model.begin() + static_cast<std::ptrdiff_t>(index), value);
        } else if (choice < 75) {
            const std::size_t index = random() % model.size();
            list = tree.replaced(list, index, item.data());
            model[index] = value;
        } else if (choice < 97) {
            model.pop_back();
            list = Store::with_count(list, model.size());
        } else if (which != 0) {
            list = lists.words[0];
            model = expected[0];
        }
        if (step % 500 != 0) continue;
        shot.collect(lists);
        for (std::size_t i = 0; i < 6; ++i) {
            std::vector<Word> found;
            for (Word index = 0; index < Store::count_of(lists.words[i]); ++index)
                found.push_back(tree.at(lists.words[i], index)[width - 1]);
            REQUIRE((found == expected[i]));
        }
    }
    CHECK(expected[0].size() > 4096);
}

TEST_CASE("a list within a list is kept, and the room of dead versions is used again") {
    OneShot shot;
    const ListTree tree(shot.store, 1);
    const Word seven = 7;
    const Word inner = tree.inserted(ListTree::kEmpty, 0, &seven);
    lanes::Cells roots{
        {tree.inserted(ListTree::kEmpty, 0, &inner), tree.inserted(ListTree::kEmpty, 0, &seven)}};
    std::set<Word> handles;
    for (Word i = 0; i < 50'000; ++i) {
        handles.insert(roots.words[1] = tree.replaced(roots.words[1], 0, &i));
        if (shot.store.is_collection_due()) shot.collect(roots);
    }
    CHECK(*tree.at(*tree.at(roots.words[0], 0), 0) == 7);
    CHECK(*tree.at(roots.words[1], 0) == 49'999);
    CHECK(handles.size() < 3000);
}

}  // namespace
}  // namespace hugrun::test
