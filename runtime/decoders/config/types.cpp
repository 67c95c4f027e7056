// What each `type` of decoder makes of its `decoder_custom_args`.

#include <algorithm>
#include <random>

#include "extension/fail.hpp"
#include "runtime/decoders/belief.hpp"
#include "runtime/decoders/config/config.hpp"

namespace hugrun::decoders {
namespace {

constexpr std::int64_t kMostIterations = 1 << 30;
constexpr std::int64_t kMostStrengths = 1 << 28;
/// Beyond this a memory's beliefs could overflow.
constexpr double kLargestStrength = 1;

/// A mapping that may have been left out.
class Args {
  public:
    Args(Yaml holder, std::string_view key)
        : holder_(std::move(holder)), key_(key), args_(holder_.find(key)) {}

    void allow_only(std::initializer_list<std::string_view> keys) const {
        if (args_) args_->allow_only(keys);
    }

    std::optional<Yaml> find(std::string_view key) const { return args_ ? args_->find(key) : std::nullopt; }

    Yaml operator[](std::string_view key) const {
        if (!args_) holder_.reject(fmt::format("{} is missing, and must give {}", key_, key));
        return (*args_)[key];
    }

    Args nested(std::string_view key) const { return {args_.value_or(holder_), key}; }

    unsigned whole(std::string_view key, unsigned usual, std::int64_t least, std::int64_t most) const {
        return find(key) ? find(key)->integer(least, most) : usual;
    }

    float real(std::string_view key, float usual, double least, double most) const {
        return find(key) ? static_cast<float>(find(key)->real(least, most)) : usual;
    }

    bool flag(std::string_view key, bool usual) const { return find(key) ? find(key)->boolean() : usual; }

  private:
    Yaml holder_;
    std::string_view key_;
    std::optional<Yaml> args_;
};

void read_priors(const Args& args, Problem& problem) {
    const std::optional<Yaml> list = args.find("error_rate_vec");
    if (list && !list->items().empty()) problem.priors = read_reals(*list, problem.faults(), 0, 1);
}

void read_osd(const Args& args, Schedule& schedule) {
    const auto method = static_cast<Osd>(args.whole("osd_method", 1, 0, 3));
    // Choices of spare faults are numbered in 32 bits, and the exhaustive method tries 2^order.
    const unsigned order = args.whole("osd_order", 0, 0, method == Osd::Exhaustive ? 24 : 4096);
    const std::optional<Yaml> start = args.find("osd_init_method");
    const bool orders_by_least = start && start->one_of({"final_llr", "min_llr"}) == 1;
    if (!args.flag("use_osd", false)) return;
    schedule.orders_by_least = orders_by_least;
    schedule.osd = method == Osd::Exhaustive && order == 0 ? Osd::Zero : method;
    schedule.osd_order = order;
}

/// Adds the strengths of so many legs.
void add_disorder(const Args& args, std::size_t legs, std::size_t faults, std::vector<float>& strengths) {
    if (const auto given = args.find("explicit_gammas"); given && !given->items().empty()) {
        const std::vector<Yaml> rows = given->items();
        if (rows.size() != legs)
            given->reject(fmt::format("it has {}, and needs {}", counted(rows.size(), "row"), legs));
        for (const Yaml& row : rows) {
            for (const double strength : read_reals(row, faults, -kLargestStrength, kLargestStrength))
                strengths.push_back(static_cast<float>(strength));
        }
        return;
    }
    const std::vector<Yaml> ends = args["gamma_dist"].items();
    if (ends.size() != 2) args["gamma_dist"].reject("expected the least strength and the greatest");
    const double least = ends[0].real(-kLargestStrength, kLargestStrength);
    const double width = ends[1].real(least, kLargestStrength) - least;
    // The standard fixes this generator's numbers, but not those of its distributions.
    std::mt19937 random(args.whole("bp_seed", 42, INT32_MIN, UINT32_MAX));
    for (std::size_t i = 0; i < legs * faults; ++i)
        strengths.push_back(static_cast<float>(least + width * 0x1p-32 * static_cast<double>(random())));
}

void read_relay(const Args& args, std::size_t faults, BeliefSettings& settings) {
    const Args relay = args.nested("srelay_config");
    relay.allow_only({"pre_iter", "num_sets", "stopping_criterion", "stop_nconv"});
    Schedule& schedule = settings.schedule;
    const unsigned sets =
        relay["num_sets"].integer(1, kMostStrengths / static_cast<std::int64_t>(faults + 1));
    if (const unsigned first = relay["pre_iter"].integer(0, kMostIterations); first > 0) {
        schedule.first_iterations = first;
        settings.strengths.assign(
            faults, static_cast<float>(args["gamma0"].real(-kLargestStrength, kLargestStrength)));
        schedule.legs = sets + 1;
    } else {
        schedule.legs = sets;
    }
    add_disorder(args, sets, faults, settings.strengths);
    const std::size_t criterion = relay["stopping_criterion"].one_of({"All", "FirstConv", "NConv"});
    schedule.solutions = criterion == 0   ? schedule.legs
                         : criterion == 1 ? 1
                                          : relay["stop_nconv"].integer(1, kMostIterations);
}

BeliefSettings belief_settings(const Args& args, std::size_t faults) {
    BeliefSettings settings;
    Schedule& schedule = settings.schedule;
    const unsigned method = args.whole("bp_method", 0, 0, 5);
    schedule.is_sum_product = method == 0 || method >= 4;
    schedule.iterations = schedule.first_iterations = args.whole("max_iterations", 30, 1, kMostIterations);
    schedule.iterations_per_check = args.whole("iter_per_check", 1, 1, kMostIterations);
    schedule.scale = args.real("scale_factor", 1, 0, 2);
    const float clip = args.real("clip_value", 0, 0, 1e30);
    schedule.clip = clip == 0 ? kLargestMessage : std::min(clip, kLargestMessage);
    read_osd(args, schedule);
    // NVIDIA's decoder runs so many legs at once, to finish sooner. hugrun runs them in turn.
    args.whole("gamma_ensemble_size", 1, 1, 8);
    const bool is_disordered = method == 3 || method == 5;
    if (args.whole("composition", 0, 0, 1) == 1) {
        if (!is_disordered) args["composition"].reject("a relay needs bp_method 3 or 5");
        if (schedule.orders_by_least) args["osd_init_method"].reject("a relay takes only final_llr");
        read_relay(args, faults, settings);
    } else if (is_disordered) {
        add_disorder(args, 1, faults, settings.strengths);
    } else if (method >= 2) {
        settings.strengths.assign(
            faults, static_cast<float>(args["gamma0"].real(-kLargestStrength, kLargestStrength)));
    }
    return settings;
}

Windows read_windows(const Args& args, const Problem& problem) {
    const Yaml per_round = args["num_syndromes_per_round"];
    const std::int64_t width = per_round.integer(1, static_cast<std::int64_t>(problem.detectors()));
    const unsigned boundary = args.whole("num_boundary_syndromes", 0, 0, width);
    const unsigned size = args.whole("window_size", 1, 1, kMostIndices);
    const Windows plan{static_cast<std::size_t>(width),
                       static_cast<std::size_t>(boundary == 0 ? width : boundary),
                       size,
                       args.whole("step_size", 1, 1, size),
                       args.flag("straddle_start_round", false),
                       args.flag("straddle_end_round", true)};
    if (plan.rounds_in(problem.detectors()) == 0) {
        per_round.reject(
            fmt::format("{} do not make a first and a last round of {}, with rounds of {} between them",
                        counted(problem.detectors(), "detector"), plan.per_boundary, plan.per_round));
    }
    return plan;
}

/// Checks the options of those types of CUDA-Q QEC that Python packages run. Returns false for other types.
bool check_upstream_guest(std::string_view type, const Args& args) {
    if (type == "pymatching") {
        args.allow_only({"error_rate_vec", "merge_strategy"});
        if (const auto given = args.find("merge_strategy"))
            given->one_of({"disallow", "independent", "smallest_weight", "keep_original", "replace"});
    } else if (type == "nv-fusion-decoder") {
        // All but the priors only say how NVIDIA's decoder shares out the matching among its threads.
        args.allow_only({"error_rate_vec", "num_threads", "block_leaf_size", "fusion_strategy"});
        args.whole("num_threads", 0, 0, UINT32_MAX);
        args.whole("block_leaf_size", 0, 0, UINT32_MAX);
        if (const auto given = args.find("fusion_strategy"))
            given->one_of({"brickwall", "balanced-tree", "linear-tree", "sliding-window"});
    } else if (type == "chromobius") {
        constexpr std::string_view kDrops = "drop_mobius_errors_involving_remnant_errors";
        args.allow_only({"error_rate_vec", kDrops,
                         // These change no correction of a model that Chromobius takes without them.
                         "ignore_decomposition_failures", "include_coords_in_mobius_dem", "return_weight",
                         "write_mobius_match_to_stderr"});
        if (!args.flag(kDrops, true))
            args[kDrops].reject(
                "only true is supported, since Chromobius's Python package has no such option");
    } else {
        return false;
    }
    return true;
}

class Maker {
  public:
    Maker(Device device, const PythonHooks* python_hooks) : device_(device), python_hooks_(python_hooks) {}

    std::unique_ptr<Decoder> make(const Yaml& type, const Args& args, Problem problem) {
        const std::string_view name = type.text();
        if (name == "nv-qldpc-decoder") return belief(args, std::move(problem));
        if (name == "sliding_window") return windows(type, args, std::move(problem));
        if (name == "trt_decoder")
            type.reject(
                "trt_decoder needs TensorRT to run its neural network, and hugrun does not support it");
        if (name == "single_error_lut" || name == "single_error_lut_example") {
            args.allow_only({});
        } else if (name == "multi_error_lut") {
            args.allow_only({"lut_error_depth"});
        } else {
            return guest(type, args, problem);
        }
        const unsigned depth = args.whole("lut_error_depth", 1, 1, INT32_MAX);
        return at(type, [&] { return lookup_table(std::move(problem), depth); });
    }

  private:
    /// Gives a place to what a decoder says of its problem.
    template <class Make>
    static std::unique_ptr<Decoder> at(const Yaml& type, Make make) {
        try {
            return make();
        } catch (const Error& error) {
            fail(error.code(), "{}: {}", type.place(), error.what());
        }
    }

    /// A window has its share of the outer decoder's priors.
    void take_priors(const Args& args, Problem& problem) const {
        if (!is_inner_) read_priors(args, problem);
    }

    std::unique_ptr<Decoder> belief(const Args& args, Problem problem) const {
        args.allow_only(
            {"error_rate", "error_rate_vec", "max_iterations", "iter_per_check", "bp_method", "scale_factor",
             "clip_value", "use_osd", "osd_method", "osd_order", "gamma0", "gamma_dist", "explicit_gammas",
             "bp_seed", "composition", "srelay_config", "gamma_ensemble_size", "osd_init_method",
             // These tune NVIDIA's implementation, and have nothing to act on.
             "use_sparsity", "n_threads", "bp_batch_size", "osd_batch_size", "repeatable", "proc_float"});
        const double rate = args.real("error_rate", 0.001F, 0, 1);
        if (problem.priors.empty()) problem.priors.assign(problem.faults(), rate);
        take_priors(args, problem);
        BeliefSettings settings = belief_settings(args, problem.faults());
        return belief_decoder(std::move(problem), std::move(settings), device_);
    }

    std::unique_ptr<Decoder> windows(const Yaml& type, const Args& args, Problem problem) {
        if (std::exchange(is_inner_, true)) type.reject("a sliding window cannot hold another");
        args.allow_only({"window_size", "step_size", "num_syndromes_per_round", "num_boundary_syndromes",
                         "straddle_start_round", "straddle_end_round", "error_rate_vec", "inner_decoder_name",
                         "inner_decoder_params"});
        read_priors(args, problem);
        const Windows plan = read_windows(args, problem);
        return sliding_window(std::move(problem), plan, [&](Problem inner) {
            return make(args["inner_decoder_name"], args.nested("inner_decoder_params"), std::move(inner));
        });
    }

    /// Makes a decoder that the Python package brings.
    std::unique_ptr<Decoder> guest(const Yaml& type, const Args& args, Problem& problem) const {
        const std::string name(type.text());
        const bool is_upstreams = check_upstream_guest(name, args);
        const std::optional<Yaml> strategy = args.find("merge_strategy");
        take_priors(args, problem);
        std::unique_ptr<Decoder> decoder = at(type, [&] {
            return python_hooks_ != nullptr
                       ? python_hooks_->make(name, problem, std::string(strategy ? strategy->text() : ""))
                       : nullptr;
        });
        if (!decoder && is_upstreams) {
            type.reject(
                fmt::format("{} needs hugrun's Python package; pip install 'hugrun[qec]' brings it, "
                            "and a hugrun command that uses it",
                            name));
        }
        if (!decoder) {
            type.reject(fmt::format(
                "there is no decoder {}; hugrun has single_error_lut, multi_error_lut, "
                "nv-qldpc-decoder and sliding_window, and its Python package adds pymatching, "
                "nv-fusion-decoder, chromobius, tesseract, sinter's decoders and those given with "
                "--decoder or decoders=",
                printable(name)));
        }
        if (!is_upstreams) args.allow_only({"error_rate_vec"});
        return decoder;
    }

    Device device_;
    const PythonHooks* python_hooks_;
    bool is_inner_ = false;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(const Entry& entry, Device device, const PythonHooks* python_hooks) {
    return Maker(device, python_hooks)
        .make(entry.source["type"], Args(entry.source, "decoder_custom_args"), entry.problem);
}

std::optional<Windows> windows_of(const Entry& entry) {
    if (entry.source["type"].text() != "sliding_window") return std::nullopt;
    return read_windows(Args(entry.source, "decoder_custom_args"), entry.problem);
}

}  // namespace hugrun::decoders
