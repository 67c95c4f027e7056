#include "cli/run_flags.hpp"

#include <algorithm>
#include <set>

#include "cli/hand_over.hpp"
#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "extension/spelling.hpp"

namespace hugrun::cli {
namespace {

using Texts = std::vector<std::string>;

[[noreturn]] void refuse(const Option& row, std::string_view wanted, std::string_view text) {
    throw WrongUsage(fmt::format("{} takes {}, found '{}'", row.flag(), wanted, printable(text)));
}

// Each `read` gives the value of one type of option, from what its flag was given.

std::uint64_t read(const Option& row, const option::Whole& type, const std::string& text) {
    const std::optional<std::uint64_t> number = read_whole_number(text);
    if (number && (type.accepts(*number) || (*number == 0 && type.is_zero_the_default))) return *number;
    refuse(row, type.range(), text);
}

double read(const Option& row, const option::Real& type, const std::string& text) {
    const std::optional<double> number = read_real_number(text);
    if (!number || !type.accepts(*number)) refuse(row, type.range(), text);
    return *number;
}

/// The parser has already turned the text into one of the names.
std::size_t read(const Option&, const option::Choice& type, const std::string& text) {
    return std::ranges::find(type.names, text) - type.names.begin();
}

std::string read(const Option&, const option::Text& type, const std::string& text) {
    // Such an option names a file of settings, and none of those may be larger than this.
    constexpr std::uint64_t kMostBytes = 1 << 24;
    return type.may_name_file ? rereadable(text, kMostBytes) : text;
}

Texts read(const Option&, const option::Texts&, const Texts& texts) { return texts; }

std::vector<std::uint64_t> read(const Option& row, const option::Wholes&, const Texts& texts) {
    std::vector<std::uint64_t> numbers;
    for (const std::string& text : texts) {
        // A comma is more likely to separate two numbers than thousands.
        if (text.find(',') != std::string::npos)
            refuse(row, "one whole number each time that it is given", text);
        numbers.push_back(read(row, option::Whole(), text));
    }
    return numbers;
}

option::NamedTexts::Values read(const Option& row, const option::NamedTexts& type, const Texts& texts) {
    option::NamedTexts::Values values;
    std::set<std::string> seen;
    for (const std::string& text : texts) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos || equals == 0 || equals + 1 == text.size())
            refuse(row, row.placeholder(), text);
        const std::string& name = values.emplace_back(text.substr(0, equals), text.substr(equals + 1)).first;
        if (!type.may_repeat_names && !seen.insert(name).second)
            throw WrongUsage(fmt::format("{} names {} twice", row.flag(), printable(name)));
    }
    return values;
}

/// Reads one `NAME=PROBABILITY`.
std::pair<std::size_t, double> read_probability(const Option& row, const option::Probabilities& type,
                                                std::string_view setting) {
    const std::size_t equals = setting.find('=');
    const auto name = std::ranges::find(type.names, lower_case(trimmed(setting.substr(0, equals))));
    if (equals == std::string_view::npos || name == type.names.end()) {
        throw WrongUsage(
            fmt::format("{} takes NAME=PROBABILITY, with commas between, but has \"{}\"; the names are {}",
                        row.flag(), printable(setting), with_commas(type.names)));
    }
    const std::string_view text = trimmed(setting.substr(equals + 1));
    const double value = read_real_number(text).value_or(-1);
    if (const option::Real probability{0, 1}; !probability.accepts(value)) {
        throw WrongUsage(fmt::format("{} needs {} for {}, but has \"{}\"", row.flag(), probability.range(),
                                     *name, printable(text)));
    }
    return {name - type.names.begin(), value};
}

option::Probabilities::Values read(const Option& row, const option::Probabilities& type, const Texts& lists) {
    option::Probabilities::Values values;
    std::set<std::size_t> seen;
    for (const std::string_view list : lists) {
        for (std::size_t start = 0, comma = 0; comma != std::string_view::npos; start = comma + 1) {
            comma = list.find(',', start);
            values.push_back(read_probability(row, type, list.substr(start, comma - start)));
            if (const std::size_t index = values.back().first; !seen.insert(index).second)
                throw WrongUsage(fmt::format("{} gives {} twice", row.flag(), type.names[index]));
        }
    }
    return values;
}

template <class Type>
constexpr bool kIsRepeated = requires(const Option& row, const Type& type, const Texts& texts) {
    read(row, type, texts);
};

}  // namespace

Flag& add_flag(Command& command, std::string_view keyword, Flag::Target target) {
    const Option& row = option_named(keyword);
    const std::string_view help = row.help.substr(0, row.help.find(" In Python"));
    Flag flag{std::string(row.flag()), std::string(row.placeholder()), std::string(help), target};
    // The help of other flags has no full stop either.
    flag.help.pop_back();
    if (const std::optional<std::string> text = row.default_text()) flag.help += " (default " + *text + ")";
    if (const auto* choice = std::get_if<option::Choice>(&row.type))
        flag.choices.assign(choice->names.begin(), choice->names.end());
    return command.flags.emplace_back(std::move(flag));
}

option::NamedTexts::Values named_texts(std::string_view keyword, const Texts& texts) {
    const Option& row = option_named(keyword);
    return read(row, std::get<option::NamedTexts>(row.type), texts);
}

void RunFlags::add_to(Command& command, Topic topic) {
    for (const Option& row : all_options()) {
        if (!row.usage.empty() && row.topic == topic) add_to(command, row.keyword);
    }
}

Flag& RunFlags::add_to(Command& command, std::string_view keyword) {
    Given& given = given_.emplace_back(Given{&option_named(keyword)});
    const auto target = [&]<class Type>(const Type&) -> Flag::Target {
        if (std::is_same_v<Type, option::Switch>) return &given.is_on;
        if (kIsRepeated<Type>) return &given.texts;
        return &given.text;
    };
    return add_flag(command, keyword, std::visit(target, given.option->type));
}

const RunFlags::Given* RunFlags::find(std::string_view keyword) const {
    const auto found = std::ranges::find(given_, &option_named(keyword), &Given::option);
    return found == given_.end() || found->is_empty() ? nullptr : &*found;
}

bool RunFlags::is_given(std::string_view keyword) const { return find(keyword) != nullptr; }

RunOptions RunFlags::options(RunOptions defaults) const {
    for (const Given& given : given_) {
        const Option& row = *given.option;
        const auto store = [&]<class Type>(const Type& type) {
            if (type.set == nullptr || given.is_empty()) return;
            if constexpr (std::is_same_v<Type, option::Switch>) {
                type.set(defaults, true);
            } else if constexpr (kIsRepeated<Type>) {
                type.set(defaults, read(row, type, given.texts));
            } else {
                type.set(defaults, read(row, type, *given.text));
            }
        };
        try {
            std::visit(store, row.type);
        } catch (const Error& error) {
            throw WrongUsage(fmt::format("{}: {}", row.flag(), error.what()));
        }
    }
    return defaults;
}

std::optional<double> RunFlags::timeout() const {
    const Given* const given = find("timeout");
    // A script may pass an empty variable for no limit.
    if (given == nullptr || given->text->empty()) return std::nullopt;
    return read(*given->option, std::get<option::Real>(given->option->type), *given->text);
}

}  // namespace hugrun::cli
