#include "runtime/vm/results.hpp"

namespace hugrun::vm {
namespace {

void decode(const OutputSite& site, Word word, Datum& datum) {
    switch (site.kind) {
        case OutputSite::Kind::Bool: datum.value = word != 0; break;
        case OutputSite::Kind::Signed: datum.value = sign_extend(word, site.width); break;
        case OutputSite::Kind::Unsigned: datum.value = word; break;
        case OutputSite::Kind::Float: datum.value = as_real(word); break;
        case OutputSite::Kind::Prepared: break;
    }
}

}  // namespace

void Results::drain(const std::function<void(const Shot&)>& deliver) {
    std::vector<Output> outputs;  // Passed from shot to shot, so that its strings and lists are reused.
    std::size_t next = 0;
    const Word* word = words_.data();
    auto prepared = prepared_.begin();
    for (End& end : ends_) {
        outputs.resize(end.outputs - next);
        for (Output& output : outputs) {
            const OutputSite& site = executable_->outputs[sites_[next++]];
            output.tag = site.tag;
            if (site.kind == OutputSite::Kind::Prepared) {
                output.datum = std::move(*prepared++);
                continue;
            }
            if (!site.length) {
                decode(site, *word++, output.datum);
                continue;
            }
            if (!std::holds_alternative<Datum::List>(output.datum.value)) output.datum.value = Datum::List();
            auto& items = std::get<Datum::List>(output.datum.value);
            items.resize(*site.length);
            for (Datum& item : items) decode(site, *word++, item);
        }
        end.shot.outputs.swap(outputs);
        deliver(end.shot);
        end.shot.outputs.swap(outputs);
    }
    sites_.clear();
    words_.clear();
    prepared_.clear();
    ends_.clear();
}

}  // namespace hugrun::vm
